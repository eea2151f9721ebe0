      * GENERAL JOURNAL: 62-BYTE LINES. DEBITS ARE POSITIVE.
       01  JOURNAL-LINE.
           05  VOUCHER              PIC X(7).
           05  POSTED               PIC 9(8) COMP-3.
           05  ACCOUNT              PIC 9(4).
           05  CURRENCY-CODE        PIC X(3).
           05  AMOUNT               PIC S9(11)V99 COMP-3.
           05  CUSTOMER             PIC X(16).
           05  MEMO                 PIC X(20).

      * GENERAL LEDGER FEED: 47-BYTE LINES, THEN ONE TRAILER
       01  LEDGER-RECORD.
           05  RECORD-TYPE          PIC X.
               88  IS-LINE          VALUE 'L'.
               88  IS-TRAILER       VALUE 'T'.
           05  LEDGER-LINE.
               10  ENTITY           PIC X(4).
               10  ACCOUNT-ID       PIC 9(4).
               10  POSTED           PIC 9(8).
               10  CURRENCY-CODE    PIC X(3).
               10  AMOUNT           PIC S9(11)V99 COMP-3.
               10  MEMO             PIC X(20).
           05  LEDGER-TRAILER REDEFINES LEDGER-LINE.
               10  LINE-COUNT       PIC S9(9) COMP-3.
               10  DEBIT-TOTAL      PIC S9(13)V99 COMP-3.
               10  FILLER           PIC X(33).

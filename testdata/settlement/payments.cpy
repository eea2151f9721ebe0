      * PAYMENTS SENT TO THE BANK
       01  PAYMENT.
           05  PAYMENT-REF          PIC X(10).
           05  SENT                 PIC S9(9) COMP-3.
           05  AMOUNT               PIC S9(9)V99 COMP-3.
           05  PAYEE                PIC X(24).

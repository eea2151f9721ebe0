       01  JOURNAL-LINE.
           05  ACCOUNT  PIC X(4).
           05  AMOUNT   PIC 9(5)V99.

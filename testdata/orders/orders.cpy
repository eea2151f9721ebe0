      * ORDER FEED: A HEADER, BATCHES OF ORDERS, AND A TRAILER
       01  ORDER-RECORD.
           05  RECORD-TYPE          PIC X.
               88  IS-HEADER        VALUE 'H'.
               88  IS-BATCH         VALUE 'B'.
               88  IS-ORDER         VALUE 'D'.
               88  IS-TRAILER       VALUE 'T'.
           05  FILE-HEADER.
               10  FILE-DATE        PIC 9(7).
               10  SENDER           PIC X(8).
           05  BATCH-HEADER REDEFINES FILE-HEADER.
               10  BATCH-NUMBER     PIC 9(4).
               10  DEPOT            PIC X(11).
           05  ORDER-HEAD REDEFINES FILE-HEADER.
               10  ORDER-NUMBER     PIC 9(7).
               10  CUSTOMER         PIC X(8).
           05  FILE-TRAILER REDEFINES FILE-HEADER.
               10  ORDER-COUNT      PIC 9(7).
               10  ORDER-VALUE      PIC S9(13)V99 COMP-3.
           05  ORDER-BODY.
               10  LINE-COUNT       PIC S9(4) COMP.
               10  ORDER-LINE       OCCURS 0 TO 5 TIMES
                                    DEPENDING ON LINE-COUNT.
                   15  PRODUCT      PIC X(8).
                   15  QUANTITY     PIC S9(4) COMP.
                   15  UNIT-PRICE   PIC S9(5)V99 COMP-3.

       01  ORDER-RECORD.
           05  KIND              PIC X.
               88  IS-ORDER      VALUE 'O'.
           05  BUYER.
               10  NAME          PIC X(4).
           05  SELLER.
               10  NAME          PIC X(4).
           05  LINE-COUNT        PIC 9.
           05  ORDER-LINE OCCURS 3 DEPENDING ON LINE-COUNT.
               10  PRICE         PIC 9(3).

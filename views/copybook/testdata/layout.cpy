       01  BROKEN.
           05  NO-PICTURE.
               ^ NO-PICTURE: it has no PICTURE, and no items beneath it
           05  BOTH        PIC X.
               ^ BOTH has both a PICTURE and items beneath it (check the level number of INNER)
               10  INNER   PIC X.
           05  OVER REDEFINES BOTHE PIC X.
                              ^ OVER redefines BOTHE, which is not before it in the same group (did you mean BOTH?)
           05  REPEAT      PIC 9(X).
                               ^ REPEAT: a repeat is a symbol and a count, as in 9(5)
           05  POINTS      PIC 9V9V9.
                               ^ POINTS: a number has 9s, with S first, at most one V, and P only at one end
           05  TEXT-COMP   PIC X(2) COMP-3.
                               ^ TEXT-COMP: COMP-3 needs a picture of 9, S, V and P alone
           05  LONG        PIC 9(39).
                               ^ LONG: a number has at most 38 digits
           05  SYMBOL      PIC 99Q.
                               ^ SYMBOL: Q is not a symbol of a numeric picture
           05  EARLY       PIC X OCCURS 2 DEPENDING ON LATE.
                                                       ^ no item LATE comes before this one
           05  LATE        PIC 9 OCCURS 2.
           05  IN-TABLE    PIC X OCCURS 2 DEPENDING ON LATE.
                                                       ^ LATE cannot count entries, because it is in another table
           05  BY-TEXT     PIC X OCCURS 2 DEPENDING ON INNER.
                                                       ^ INNER cannot count entries, because it is not a whole number
           05  OUTER OCCURS 2000.
               ^ OUTER makes the record longer than 1048576 bytes
               10  CELL    PIC X OCCURS 2000.

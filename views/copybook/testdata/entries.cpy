       01  BROKEN.
           05  NO-PERIOD   PIC X(4)
               ^ NO-PERIOD has no period at its end
           05  NEXT-ONE    PIC X.
           05  MISSPELT    PIC S9(5) COMP3.
                                     ^ COMP3 is not a clause that an item can have (did you mean COMP-3?)
           05  :TAG:-NAME  PIC X.
               ^ :TAG:-NAME has a tag that has not been replaced (give the file replacing, as in replacing: {":TAG:": CUSTOMER})
           05  HUGE        PIC X OCCURS 9999999.
                                        ^ a table has from 1 to 1048576 entries, not 9999999
               88  NOTHING.
                   ^ a level 88 needs a name and a VALUE
           55  DEEP        PIC X.
           ^ expected a level number, found 55 (if the line is a remark, give it * in column 7; if it is an entry or part of one, that would move every field after it)
           05  ODD         PIC X VALUE X'F'.
                                       ^ X'F' is not pairs of hex digits
           78  WIDTH       VALUE 1 2.
               ^ a level 78 has one value

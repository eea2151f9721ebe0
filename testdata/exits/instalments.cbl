      * A write exit: one record for each instalment of an invoice.
      * The last takes the odd cents. Build it with cobc -x.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. INSTALMENTS.
       DATA DIVISION.
       WORKING-STORAGE SECTION.
       01  BATCH-HEADER.
           05  BATCH-CALLS     PIC 9(9) COMP.
           05  BATCH-SIZE      PIC 9(9) COMP.
       01  CALL-HEADER.
           05  CALL-VIEW       PIC 9(9) COMP.
           05  CALL-RECORD     PIC 9(18) COMP.
           05  DATA-SIZE       PIC 9(9) COMP.
           05  EVENT-SIZE      PIC 9(9) COMP.
       01  ANSWER-HEADER.
           05  ANSWER-CODE     PIC 9(9) COMP VALUE 0.
           05  ANSWER-RECORDS  PIC 9(9) COMP.
       01  ANSWER-RECORD.
           05  RECORD-SIZE     PIC 9(9) COMP.
           05  RECORD-DATA     PIC X(80).
       01  INPUT-BYTES         PIC X(80).
       01  WANTED              PIC 9(9) COMP.
       01  PLACE               PIC 9(9) COMP.
       01  INVOICE             PIC X(20).
       01  COUNT-TEXT          PIC X(20).
       01  AMOUNT-TEXT         PIC X(20).
       01  AMOUNT              PIC S9(13)V99 COMP-3.
       01  SHARE               PIC S9(13)V99 COMP-3.
       01  SHARE-TEXT          PIC -(13)9.99.
       01  INSTALMENT          PIC 9(4).
       01  INSTALMENT-TEXT     PIC Z(3)9.
       PROCEDURE DIVISION.
           PERFORM READ-BATCH-HEADER
           PERFORM UNTIL BATCH-CALLS = 0
               PERFORM ANSWER-CALL BATCH-CALLS TIMES
               CALL "fflush" USING OMITTED
               PERFORM READ-BATCH-HEADER
           END-PERFORM
           STOP RUN RETURNING 0.
       READ-BATCH-HEADER.
           MOVE 8 TO WANTED
           PERFORM READ-BYTES
           MOVE INPUT-BYTES TO BATCH-HEADER.
       ANSWER-CALL.
           MOVE 20 TO WANTED
           PERFORM READ-BYTES
           MOVE INPUT-BYTES TO CALL-HEADER
           COMPUTE WANTED = DATA-SIZE + EVENT-SIZE
           PERFORM READ-BYTES
           UNSTRING INPUT-BYTES(1:DATA-SIZE) DELIMITED BY ","
               INTO INVOICE COUNT-TEXT AMOUNT-TEXT
           COMPUTE ANSWER-RECORDS = FUNCTION NUMVAL(COUNT-TEXT)
           COMPUTE AMOUNT = FUNCTION NUMVAL(AMOUNT-TEXT)
           DISPLAY ANSWER-HEADER WITH NO ADVANCING
           PERFORM GIVE-RECORD VARYING INSTALMENT FROM 1 BY 1
               UNTIL INSTALMENT > ANSWER-RECORDS.
       GIVE-RECORD.
           COMPUTE SHARE = AMOUNT / ANSWER-RECORDS
           IF INSTALMENT = ANSWER-RECORDS
               COMPUTE SHARE = AMOUNT - SHARE * (INSTALMENT - 1)
           END-IF
           MOVE SHARE TO SHARE-TEXT
           MOVE INSTALMENT TO INSTALMENT-TEXT
           MOVE 1 TO PLACE
           STRING FUNCTION TRIM(INVOICE) ","
               FUNCTION TRIM(INSTALMENT-TEXT) ","
               FUNCTION TRIM(SHARE-TEXT)
               DELIMITED BY SIZE INTO RECORD-DATA WITH POINTER PLACE
           COMPUTE RECORD-SIZE = PLACE - 1
           DISPLAY ANSWER-RECORD(1:4 + RECORD-SIZE) WITH NO ADVANCING.
      * ACCEPT reads lines, so bytes come from the C library.
       READ-BYTES.
           IF WANTED > LENGTH OF INPUT-BYTES
               DISPLAY "a record is too long" UPON SYSERR
               STOP RUN RETURNING 16
           END-IF
           PERFORM VARYING PLACE FROM 1 BY 1 UNTIL PLACE > WANTED
               CALL "getchar"
               IF RETURN-CODE < 0
                   STOP RUN RETURNING 16
               END-IF
               MOVE FUNCTION CHAR(RETURN-CODE + 1)
                   TO INPUT-BYTES(PLACE:1)
           END-PERFORM.

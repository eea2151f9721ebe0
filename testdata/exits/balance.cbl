      * A lookup exit that keeps state: the key is an account and an
      * amount, and the record adds the account's balance so far.
      * Build it with cobc -x.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. BALANCE.
       DATA DIVISION.
       WORKING-STORAGE SECTION.
       01  BATCH-HEADER.
           05  BATCH-CALLS     PIC 9(9) COMP.
           05  FILLER          PIC X(4).
       01  ONE-CALL.
           05  FILLER          PIC X(20).
           05  ACCOUNT         PIC X(4).
           05  AMOUNT          PIC S9(9)V99 SIGN LEADING SEPARATE.
       01  ANSWER.
           05  ANSWER-CODE     PIC 9(9) COMP VALUE 0.
           05  ANSWER-RECORDS  PIC 9(9) COMP VALUE 1.
           05  RECORD-SIZE     PIC 9(9) COMP VALUE 28.
           05  FOUND-KEY       PIC X(16).
           05  FOUND-BALANCE   PIC S9(9)V99 SIGN LEADING SEPARATE.
       01  ACCOUNTS.
           05  KNOWN OCCURS 1000 INDEXED BY N.
               10  KNOWN-ACCOUNT PIC X(4) VALUE HIGH-VALUES.
               10  KNOWN-BALANCE PIC S9(9)V99 COMP-3 VALUE 0.
       01  INPUT-BYTES         PIC X(36).
       01  WANTED              PIC 9(9) COMP.
       01  PLACE               PIC 9(9) COMP.
       PROCEDURE DIVISION.
           PERFORM READ-BATCH-HEADER
           PERFORM UNTIL BATCH-CALLS = 0
               PERFORM ANSWER-CALL BATCH-CALLS TIMES
               CALL "fflush" USING OMITTED
               PERFORM READ-BATCH-HEADER
           END-PERFORM
           STOP RUN RETURNING 0.
       READ-BATCH-HEADER.
           MOVE LENGTH OF BATCH-HEADER TO WANTED
           PERFORM READ-BYTES
           MOVE INPUT-BYTES TO BATCH-HEADER.
       ANSWER-CALL.
           MOVE LENGTH OF ONE-CALL TO WANTED
           PERFORM READ-BYTES
           MOVE INPUT-BYTES TO ONE-CALL
           SET N TO 1
           SEARCH KNOWN
               AT END
                   DISPLAY "there are too many accounts" UPON SYSERR
                   STOP RUN RETURNING 16
               WHEN KNOWN-ACCOUNT(N) = ACCOUNT OR HIGH-VALUES
                   MOVE ACCOUNT TO KNOWN-ACCOUNT(N)
           END-SEARCH
           ADD AMOUNT TO KNOWN-BALANCE(N)
               ON SIZE ERROR
                   DISPLAY "a balance is too large" UPON SYSERR
                   STOP RUN RETURNING 16
           END-ADD
           MOVE ONE-CALL(21:16) TO FOUND-KEY
           MOVE KNOWN-BALANCE(N) TO FOUND-BALANCE
           DISPLAY ANSWER WITH NO ADVANCING.
      * ACCEPT reads lines, so bytes come from the C library.
       READ-BYTES.
           PERFORM VARYING PLACE FROM 1 BY 1 UNTIL PLACE > WANTED
               CALL "getchar"
               IF RETURN-CODE < 0
                   STOP RUN RETURNING 16
               END-IF
               MOVE FUNCTION CHAR(RETURN-CODE + 1)
                   TO INPUT-BYTES(PLACE:1)
           END-PERFORM.

params:
  cutoff: {type: date, default: 2026-02-30}
                                ^ "2026-02-30": FEBRUARY 2026 has no day 30
  memo: {type: text, default: x}
  region: {type: text}
files:
  journal:
    paths: journal.csv
    fields:
      - {name: code, type: text}
      - {name: memo, type: text}
      - {name: posted, type: date}
      - {name: net-amount, type: number, decimals: 2}
      - {name: amount, type: number, decimals: 2, default: none}
                                                           ^ default none: "none" is not a number
    derived:
      a: {value: b + 1}
      ^ field a depends on itself
      b: {value: a + 1}
      half: {value: amount / 2}
      ^ half needs decimals, because it divides or has a floating-point field (say how many places to round to, as in decimals: 2)
      code: {value: 1}
      ^ there is already a field named code, at expressions.yaml:9:16
views:
  names:
    source: journal
    where: amont > 0 AND net-amount > 0 AND code = OPEN
           ^ unknown field amont in journal (did you mean amount?)
                         ^ net-amount is a name, but a hyphen subtracts (write net_amount or {net-amount} for the name, or net - amount to subtract)
                                                   ^ unknown field OPEN in journal (text goes in double quotes)
    columns:
      - {name: status, value: "CLOSE"}
                               ^ unknown field CLOSE in journal (did you mean code? a text constant alone is written '"CLOSE"', since YAML takes off the outer quotes)
      - {name: greeting, value: "Hello there"}
                                       ^ expected an operator or the end, found there (a text constant alone is written '"Hello there"', since YAML takes off the outer quotes)
      - {name: twice, value: status & code}
                             ^ unknown field status in journal (it is a column, which only calculate, having and assert can name)
      - {name: note, value: memo}
                            ^ memo is both a parameter and a field of journal (rename the parameter)
      - {name: cod}
               ^ unknown field cod in journal (did you mean code?)
      - {name: later, value: COL.9}
                             ^ there is no COL.9: the view has 7 columns
      - {name: rate, value: fx.rate}
                            ^ unknown lookup fx
  syntax:
    source: journal
    where: code = 'P'
                  ^ ' starts a comment, so 'P' is no text (text goes in double quotes)
    columns:
      - name: open
        logic: |
          IF amount > 0 THEN
          ^ this IF has no ENDIF (every IF needs its own, even after ELSE)
            COLUMN = 1
          ELSE IF amount < 0 THEN
            COLUMN = 2
          ENDIF
      - name: folded
        value: >
          amount +
          amount * * 2
                   ^ expected a value, found *
      - name: quoted
        value: 'code & "it''s" & cdoe'
                                 ^ unknown field cdoe in journal (did you mean code?)
      - {name: total, value: SUM(amount)}
                             ^ unknown function SUM (a column is totalled by its aggregate key)
      - {name: size, value: amount, where: amount == 1}
                                                  ^ expected an operator or the end, found == (write =)
  types:
    source: journal
    where: posted > 31 / 01 / 2026 OR code = 12 OR amount = "12" OR posted = "soon" OR amount
                  ^ cannot compare posted (a date) with a number (write a date as 2026-01-31)
                                           ^ cannot compare code (text) with 12 (a number) (write text in double quotes, with any leading zeros that the file has)
                                                          ^ cannot compare amount (a number) with 12 (text) (write a number without quotes)
                                                                             ^ "soon": not a date: write it as 2026-01-31
                                                                                       ^ amount is a value, not a condition (compare it with something)
    columns:
      - {name: later, value: posted + 1}
                             ^ expected a number, found posted (a date) (DAYSBETWEEN(a, b) counts days, and ADDDAYS(a, n) adds them)
      - {name: joined, value: code & amount}
                                     ^ expected text, found amount (a number) (TEXT(value) spells a number or a date)
      - {name: mixed, logic: IF amount > 0 THEN COLUMN = 1 ELSE COLUMN = "none" ENDIF}
                                                                         ^ mixed cannot hold both 1 (a number) and none (text)
      - {name: partial, logic: IF amount > 0 THEN COLUMN = 1 ENDIF}
                               ^ the logic of partial can leave it without a value (add an ELSE, or a default)
      - {name: share, value: amount / 3}
               ^ share needs decimals, because it divides or has a floating-point field (say how many places to round to, as in decimals: 2)
      - {name: code, decimals: 2, mask: LY12Y, date: CCYYMMDD}
                               ^ decimals is only for a number, and code is text
                                        ^ mask is only for a number, and code is text
                                                     ^ date shapes a date, and code is text (give date to the field instead, under the file's fields)
      - {name: posted, default: never}
                                ^ default never: not a date: write it as 2026-01-31
      - {name: amount, decimals: 1, default: 0.25}
                                             ^ the default has more than the 1 decimals of amount
      - {name: short, value: '"too long"', length: 3}
                                                   ^ "too long" is longer than column short
      - {name: both, value: 1, logic: COLUMN = 1}
                                      ^ both has both value and logic (keep one)

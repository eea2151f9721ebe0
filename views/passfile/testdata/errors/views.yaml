files:
  journal:
    paths: journal.csv
    fields: [code, {name: posted, type: date}, {name: amount, type: number}]
  rates:
    paths: rates.csv
    fields: [code, {name: since, type: date}, {name: rate, type: number}]
    effective: {from: since}
  names:
    paths: names.csv
    fields: [{name: id, type: number}, name, parent]
lookups:
  undated: {file: rates, match: {code: code}}
  ^ lookup undated needs as_of, because rates is effective-dated (a date field of the event, or RUNDAY() for today)
  dated: {file: names, match: {id: amount}, as_of: posted}
                                                   ^ as_of needs an effective-dated file (give names effective: {from: FIELD})
  mixed: {file: names, match: {id: code}}
                                   ^ lookup mixed cannot match id (a number) with code (text) (compare: number matches text with numbers)
  loop: {file: names, match: {name: loop.parent}}
                                    ^ lookup loop depends on itself
  unused: {file: names, match: {name: cod}}
                                      ^ unknown field cod in journal (did you mean code? a text constant alone is written '"cod"', since YAML takes off the outer quotes)
  nowhere: {file: nmes, match: {id: amount}}
                  ^ unknown file nmes (did you mean names?)
  keyless: {file: names}
  reversed: {file: names, match: {amount: id}}
                                  ^ unknown field amount in names (the reference file's field comes first: write id: amount)
views:
  hints:
    source: journal
    where: code = open
                  ^ unknown field open in journal (the fields are code, posted, amount; text goes in double quotes)
    columns: [parent, 'code, posted']
              ^ unknown field parent in journal (names has it: write dated.parent)
                      ^ unknown field code, posted in journal (a list goes in brackets: [code, posted])
    output: report, csv
            ^ output cannot be report, csv (a list goes in brackets: [report, csv])
  roles:
    id: 7
    source: journal
    where: ISFOUND(mixed) AND loop.name = "A" AND mixed.nme = "B" AND undated = 1
                                                  ^ unknown field nme in names (did you mean name?)
                                                                      ^ unknown field undated in journal (it is a lookup: write undated.FIELD)
    columns:
      - {name: code, sort: asc, aggregate: min}
                           ^ code cannot be both a sort key and a total (rows are sorted before they are totalled: to rank by a total, remove sort and give the view order: [code desc])
      - {name: posted}
               ^ in a summary, posted needs sort, aggregate or calculate (sort: asc gives each of its values a row; aggregate: first would show one record's value beside the total of all)
      - {name: total, value: posted, aggregate: sum, page_break: true}
                                                ^ total is a date, so it has no sum (min, max, first and last take any value)
                                                                 ^ page_break is only for a sort key
      - {name: a, calculate: b + 1}
      - {name: b, calculate: a + amount}
                             ^ column a depends on itself
                                 ^ unknown column amount (calculate, having and assert see the view's columns, hidden ones too)
      - {name: c, calculate: 1, sort: asc}
                                      ^ sort is only for a column that is taken from records, but calculate works on finished rows
      - {name: Code, aggregate: count}
               ^ there is already a column named code, at views.yaml:32:16
    having: totl > 0
            ^ unknown column totl (did you mean total?)
  again:
    id: 7
        ^ view roles has the id 7 already
    source: [roles, again]
                    ^ views need each other in a circle: again needs again
    columns: all
  ../escape: {source: journal, columns: all}
  ^ ../escape cannot be the name of a view, because its outputs are named after it (use letters, digits, _ and -)
  control-report: {source: journal, columns: all, output: report}
                                                          ^ the run itself writes control-report.txt (give the output another path)
  outputs:
    source: journal
    columns: all
    extract_file: 2
                  ^ extract_file is only for a view that sorts or sums
    output:
      - {path: ../elsewhere.csv}
               ^ the path ../elsewhere.csv leads out of the output folder (a path stays within --out; --dd outputs=PATH sends an output elsewhere)
      - {path: /etc/passwd}
               ^ the path /etc/passwd leads out of the output folder (a path stays within --out; --dd outputs=PATH sends an output elsewhere)
      - {path: 'C:\data\out.csv'}
               ^ the path C:\data\out.csv leads out of the output folder (a path stays within --out; --dd outputs=PATH sends an output elsewhere)
      - {path: ROLES.CSV}
               ^ ROLES.CSV collides with an output of view roles (give one of them another path)
      - {path: roles.csv/inner.csv}
               ^ roles.csv/inner.csv collides with an output of view outputs (give one of them another path)
      - {path: EXTR001}
               ^ the run itself writes EXTR001 (give the output another path)
      - {path: nul.csv}
               ^ the path nul.csv has a name that not every system allows (a path stays within --out; --dd outputs=PATH sends an output elsewhere)
      - {format: jsonl, delimiter: ";", split_by: cde}
                                   ^ delimiter is only for format: csv
                                                  ^ unknown column cde (did you mean code?)
      - {format: fixed, trailer: [count, sum(code), avg(amount)]}
                                         ^ code is text, so it has no sum
                                                    ^ a trailer has count and sum(COLUMN), not avg(amount)
  secret: {source: journal, columns: [{name: code, hidden: true}]}
  ^ every column of view secret is hidden (output: none writes no file)

colation: ebcdic
^ unknown key colation (did you mean collation?)
files:
  journal:
    paths: journal.dat
    format: fixd
            ^ format cannot be fixd (did you mean fixed?)
    encoding: cp9999
              ^ unknown encoding "cp9999": use a name such as utf-8, iso-8859-1, windows-1252, shift_jis, or an EBCDIC page such as cp037, cp273, cp500, cp1047 or cp930
    lrecl: 4
    ^ unknown key lrecl (did you mean record_length?)
           ^ record_length is 4, but the fields end at byte 58
    rdw: none
         ^ rdw is only for format: variable
    delimiter: ";"
               ^ delimiter is only for format: csv
    fields:
      - {name: id, type: zoned, lenght: 4}
                                ^ unknown key lenght (did you mean length?)
      - {name: amount, type: decimal, length: 4}
                             ^ type cannot be decimal (did you mean number?)
      - {name: memo, type: text}
        ^ field memo needs a length (its bytes in the record; only format: csv needs none)
      - {name: ID, type: text, length: 2}
               ^ there is already a field named id, at keys.yaml:11:16
      - {name: wide, type: packed, length: 40}
        ^ field wide: a packed field needs a length of 1 to 20 bytes
      - {name: flag, type: text, length: 1, decimals: 2}
                                                      ^ decimals is only for a field whose type is a decimal number
      - {name: due, type: zoned, length: 4, date: MMDD}
                                                  ^ the layout MMDD does not name a year, month, day or time (leave date out, to read the field as it is)
      - {name: tax, type: packed, length: five, signed: perhaps}
                                          ^ length must be a whole number from 1 to 1048576, not five
                                                        ^ signed must be true or false, not perhaps
      - {type: text, length: 1}
        ^ missing key name in fields (the field's name. FILLER skips bytes, or a column of a CSV without a header)
      - {name:note, type: text, length: 1}
        ^ missing key name in fields (the field's name. FILLER skips bytes, or a column of a CSV without a header)
         ^ unknown key name:note (put a space after the colon)
  rates:
    paths: rates.csv
    decimal: ",,"
             ^ decimal must be one character, other than a double quote or a line end (such as ";" or tab)
    fields:
      - {name: rate, type: packed}
                           ^ a CSV has no packed fields (its types are text, number and date)
      - {name: day, type: date, start: 3}
                                       ^ start is only for fields that are found by their place, not by a CSV's header
  bare: {paths: bare.dat}
  ^ file bare needs fields or a copybook (gvbmr95 init lists the fields of a CSV)
views:
  first:
    source: journal
    filter: id > 1
    ^ unknown key filter (did you mean where?)
    limit: 0
           ^ limit must be a whole number from 1 to 2147483647, not 0
    title: [a, b]
           ^ title takes one value, not a list or a mapping (put single quotes round text that starts with { or [)
    having:
           ^ having has no value
    columns:
      - {name: id, sort: ascending}
                         ^ sort cannot be ascending (did you mean asc?)
      - {name: start, value: LEFT(ID, 2)}
                                      ^ unknown key 2) (between { }, a comma ends the value: put single quotes round a value that has one)
      - {name: amount, colour: red}
                       ^ unknown key colour (the keys here are name, value, logic, default, decimals, calculate, within, sort, aggregate, subtotal, where, page_break, type, length, signed, mask, display, date, heading, hidden)
    columns: all
    ^ columns is given twice, first on line 35 (keep one, or look above it for a wrong indent or a missing dash)
  second: {source: jornal, columns: all}
                   ^ unknown file jornal (did you mean journal?)
  third: {source: journal}
         ^ missing key columns in third (the columns; all stands for every field of the source)
  fourth: all
          ^ fourth must be a mapping (its keys are id, title, source, each, where, columns, order, having, assert, exceptions, limit, effective, output, extract_summary, extract_file)

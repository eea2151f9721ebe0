# Payments from the host against the bank's statement, as a German spreadsheet saves it.
files:
  payments:
    paths: payments.dat
    encoding: cp037
    copybook: payments.cpy
    fields:
      - {name: sent, date: CCYYMMDD}
  statement:
    paths: statement.csv
    decimal: ","
    thousands: "."
    fields:
      - {name: reference, header: Referenz,    type: number}
      - {name: booked,    header: Buchungstag, type: date, date: DD.MM.CCYY}
      - {name: amount,    header: Betrag,      type: number, decimals: 2}
      - {name: text}

lookups:
  # The host has "0000004711" where the spreadsheet has 4711.
  bank: {file: statement, match: {reference: payment_ref}, compare: number}

views:
  matched:
    source: payments
    where: ISFOUND(bank)
    columns:
      - payment_ref
      - payee
      - {name: days,       value: 'DAYSBETWEEN(sent, bank.booked)'}
      - {name: paid,       value: amount}
      - {name: booked,     value: bank.amount}
      - {name: difference, value: amount - bank.amount}

  only_on_host:
    source: payments
    where: ISNOTFOUND(bank)
    columns: all

  only_at_bank:
    source: {unmatched: bank}
    columns: all

# A trial balance in dollars, from a ledger feed in three currencies.
params:
  period_end: {type: date, default: 2026-01-31}

files:
  ledger:
    paths: ledger.dat
    encoding: cp037
    copybook: ledger.cpy
    fields:
      - {name: posted, date: CCYYMMDD}
    when:
      ledger_line: is_line
      ledger_trailer: is_trailer
    derived:
      # No default: a line without a rate stops the run.
      usd: {value: amount * fx.usd_rate, decimals: 2}
  accounts:
    paths: accounts.csv
    fields:
      - {name: id,   type: number}
      - {name: name, type: text}
  rates:
    paths: rates.csv
    fields:
      - {name: currency,   type: text}
      - {name: valid_from, type: date}
      - {name: valid_to,   type: date}
      - {name: usd_rate,   type: number, decimals: 6}
    effective: {from: valid_from, to: valid_to}

lookups:
  account: {file: accounts, match: {id: account_id}}
  fx:      {file: rates, match: {currency: currency_code}, as_of: posted}

views:
  trial_balance:
    title: Trial balance in USD at {period_end}
    source: ledger
    where: is_line AND posted <= period_end
    columns:
      - {name: entity, sort: asc}
      - {name: account_id, heading: account, sort: asc}
      - {name: name,    value: account.name, aggregate: first, subtotal: false}
      - {name: debits,  value: usd,  aggregate: sum, where: amount > 0}
      - {name: credits, value: -usd, aggregate: sum, where: amount < 0}
      - {name: balance, calculate: debits - credits}
    output: [report, csv, xlsx]

  # Nothing is published unless the whole feed has arrived.
  tie_out:
    source: ledger
    columns:
      - {name: lines,         aggregate: count, where: is_line}
      - {name: stated_lines,  value: line_count,  aggregate: sum}
      - {name: debits,        value: amount,      aggregate: sum, where: amount > 0}
      - {name: stated_debits, value: debit_total, aggregate: sum}
    assert: lines = stated_lines AND debits = stated_debits

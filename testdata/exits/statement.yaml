# A statement whose running balance comes from a lookup exit that keeps state.
files:
  postings:
    paths: postings.csv
    fields:
      - {name: account, type: text}
      - {name: amount, type: number, decimals: 2}
  balances:  # no paths: this only lays out the exit's keys and records
    format: fixed
    encoding: ascii
    fields:
      - {name: account, type: text, length: 4}
      - {name: amount, type: zoned, length: 12, decimals: 2, sign: leading_separate}
      - {name: balance, type: zoned, length: 12, decimals: 2, sign: leading_separate}

lookups:
  running: {file: balances, match: {account: account, amount: amount}, keeps_state: true}

views:
  statement:
    source: postings
    columns: [account, amount, {name: balance, value: running.balance}]

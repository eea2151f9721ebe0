# A family's books for one month: four views from one read of 18 journal lines.
# Member M09 and account 5900 are in no reference file, so their lookups fail.
files:
  journal:
    paths: journal.txt
    format: lines
    fields:
      - {name: entry,      type: zoned,  length: 4, signed: false}
      - {name: posted,     type: zoned,  length: 8, start: 6, signed: false, date: CCYYMMDD}
      - {name: member_id,  type: text,   length: 3, start: 15}
      - {name: account_id, type: zoned,  length: 4, start: 19, signed: false}
      - {name: amount,     type: edited, length: 9, start: 24, decimals: 2}
      - {name: memo,       type: text,   length: 20, start: 34}
  members:
    paths: members.csv
    format: csv
    fields:
      - {name: id,   type: text}
      - {name: name, type: text}
  accounts:
    paths: accounts.csv
    format: csv
    fields:
      - {name: id,   type: number}
      - {name: name, type: text}

lookups:
  member:  {file: members,  match: {id: member_id}}
  account: {file: accounts, match: {id: account_id}}

views:
  # No keys and no totals: the lines in input order.
  journal_copy:
    id: 3261
    source: journal
    columns: all

  # Summed during the extract, into a work file of its own.
  trial_balance:
    id: 3262
    source: journal
    extract_file: 2
    columns:
      - {name: account_id, sort: asc}
      - {name: balance, value: amount, aggregate: sum}
      - {name: lines, aggregate: count}

  # Makes both joins for every line.
  named_lines:
    id: 3263
    source: journal
    columns:
      - {name: posted}
      - {name: member,  value: member.name,  default: Unknown member}
      - {name: account, value: account.name, default: Unknown account}
      - {name: amount}

  # Needs the same joins, and so makes none.
  income_and_spending:
    id: 3264
    title: Income and spending by family member
    source: journal
    where: account_id >= 4000
    extract_summary: false
    columns:
      - {name: member,  value: member.name,  default: Unknown member,  sort: asc}
      - {name: account, value: account.name, default: Unknown account, sort: asc}
      - {name: amount, aggregate: sum}
    output: [report, csv]

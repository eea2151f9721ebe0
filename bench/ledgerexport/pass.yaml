# The job of ledgerexport.Export. Only a tie in `converted` can differ: z/OS rounds it to even.
collation: ebcdic

files:
  journal:
    encoding: cp1047
    fields:
      - {name: entity_id,  type: text,   length: 4, start: 9}
      - {name: account_id, type: zoned,  length: 8, signed: false}
      - {name: posted,     type: zoned,  length: 8, signed: false, date: CCYYMMDD, start: 37}
      - {name: period,     type: packed, length: 4}
      - {name: currency,   type: text,   length: 3}
      - {name: status,     type: text,   length: 1}
      - {name: amount,     type: packed, length: 8, decimals: 2, start: 56}
    record_length: 100
  entities:
    encoding: cp1047
    fields:
      - {name: id,       type: text, length: 4}
      - {name: name,     type: text, length: 30}
      - {name: division, type: text, length: 12, start: 40}
  accounts:
    encoding: cp1047
    fields:
      - {name: id,         type: zoned, length: 8, signed: false}
      - {name: valid_from, type: zoned, length: 8, signed: false, date: CCYYMMDD}
      - {name: category,   type: text,  length: 20, start: 57}
    effective: {from: valid_from}
  rates:
    encoding: cp1047
    fields:
      - {name: currency,   type: text,   length: 3}
      - {name: valid_from, type: zoned,  length: 8, signed: false, date: CCYYMMDD}
      - {name: rate,       type: packed, length: 5, decimals: 6}
    effective: {from: valid_from}

lookups:
  account: {file: accounts, match: {id: account_id}, as_of: posted, optional: true}
  fx:      {file: rates, match: {currency: currency}, as_of: posted}
  entity:  {file: entities, match: {id: entity_id}, optional: true}

views:
  lines:
    source: journal
    where: status = "P" AND ISFOUND(fx)
    columns:
      - entity_id
      - {name: category, value: account.category}
      - period
      - currency
      - amount
      - {name: converted, value: amount * fx.rate, decimals: 2}
    output: none
  trial_balance:
    source: lines
    columns:
      - {name: entity, value: entity.name, sort: asc}
      - {name: category, sort: asc}
      - {name: balance, value: converted, aggregate: sum}
      - {name: debits, value: converted, aggregate: sum, where: amount > 0}
      - {name: lines, aggregate: count}
  by_period:
    source: lines
    columns:
      - {name: division, value: entity.division, sort: asc}
      - {name: period, sort: asc}
      - {name: converted, aggregate: sum}
  exposure:
    source: lines
    columns:
      - {name: entity_id, sort: asc}
      - {name: currency, sort: asc}
      - {name: amount, aggregate: sum}
      - {name: largest, value: amount, aggregate: max}

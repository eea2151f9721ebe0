# Uses every function that a pass file can.
files:
  sales:
    paths: sales.dat
    format: fixed
    encoding: cp037
    fields:
      - {name: store_id, type: text, length: 4}
      - {name: sold, type: zoned, length: 8, signed: false, date: CCYYMMDD}
      - {name: code, type: text, length: 6}
      - {name: quantity, type: binary, length: 4}
      - {name: price, type: packed, length: 5, decimals: 2}
  stores:
    paths: stores.csv
    format: csv
    fields:
      - {name: id, type: text}
      - {name: opened, type: date}
      - {name: region_id, type: number}
      - {name: tag, type: text}
    effective: {from: opened}
  regions:
    paths: regions.csv
    format: csv
    fields:
      - {name: low, type: number}
      - {name: high, type: number}
      - {name: name, type: text}

lookups:
  store: {file: stores, match: {id: store_id}, as_of: sold}
  region: {file: regions, between: {value: store.region_id, from: low, to: high}}

views:
  classes:
    source: sales
    where: >
      (ISNUMERIC(code) OR ISSPACES(store.tag) OR ISNULL(PRIOR(code))) AND NOT ISHIGHVALUES(code)
      AND code CONTAINS "7" AND ISNOTEMPTY(store.region_id)
    columns:
      - {name: code}
      - {name: age, value: "DAYSBETWEEN(store.opened, sold)", default: 0}
      - name: marked
        logic: IF ISNUMERIC(COL.1) THEN COLUMN = "yes" ELSE COLUMN = "no" ENDIF
  by_region:
    source: sales
    columns:
      - {name: region, value: region.name, default: NONE, sort: asc}
      - {name: net, value: (quantity * price - 1 + 0.5) / 3, decimals: 2, aggregate: sum}
  piped:
    source: classes
    columns:
      - {name: code, sort: desc}
  unvisited:
    source: {unmatched: store}
    columns:
      - {name: id}

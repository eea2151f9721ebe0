# A branch's sales for one day. Bind another day with --dd sales=sales-2.csv.
files:
  sales:
    paths: sales-1.csv
    format: csv
    fields:
      - {name: sold,       type: date}
      - {name: department, type: text}
      - {name: item,       type: text}
      - {name: amount,     type: number, decimals: 2}

views:
  by_department:
    source: sales
    columns:
      - {name: department, sort: asc}
      - {name: amount, aggregate: sum}
      - {name: lines, aggregate: count}

  largest_first:
    source: sales
    columns:
      - {name: amount, sort: desc}
      - {name: sold}
      - {name: item}

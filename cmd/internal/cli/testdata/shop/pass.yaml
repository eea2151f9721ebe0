params:
  floor: {type: number, default: 0}
files:
  sales:
    paths: sales-*.txt
    format: lines
    fields:
      - {name: shop,   type: text,  length: 2}
      - {name: sold,   type: zoned, length: 8, date: CCYYMMDD}
      - {name: amount, type: zoned, length: 6, decimals: 2}
  shops:
    paths: shops.csv
    format: csv
    fields:
      - {name: id,   type: text}
      - {name: town, type: text}
lookups:
  place: {file: shops, match: {id: shop}}
views:
  by_town:
    id: 7
    source: sales
    where: amount > floor
    columns:
      - {name: town, value: place.town, default: UNKNOWN, sort: asc}
      - {name: sold, sort: asc}
      - {name: amount, aggregate: sum}
      - {name: lines, aggregate: count}
  copy:
    id: 8
    source: sales
    columns: all

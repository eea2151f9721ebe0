# yaml-language-server: $schema=onepass.schema.json
# Imported from sales.xml.
# Each view writes a CSV or a report of its own, in UTF-8, in place of z/OS's records.
# DIFFERS marks what can give other values than the export, and LEFT OUT what is still to be written.

collation: ebcdic

files:
  sales:
    # Logical file SALES, read as SALES.
    # The export does not say where SALES is, nor its format and record_length.
    paths: SALES
    format: fixed
    encoding: cp1047
    fields:
      - {name: store,    type: text,   length: 3}
      - {name: product,  type: text,   length: 4}
      - {name: sold,     type: zoned,  length: 8, signed: false, date: CCYYMMDD}
      - {name: quantity, type: packed, length: 3}
  prices:
    # Logical file PRICES, read as PRICES.
    # The export does not say where PRICES is, nor its format and record_length.
    paths: PRICES
    format: fixed
    encoding: cp1047
    fields:
      - {name: product,    type: text,   length: 4}
      - {name: valid_from, type: zoned,  length: 8, signed: false, date: CCYYMMDD, empty: '00000000'}
      - {name: name,       type: text,   length: 12}
      - {name: price,      type: packed, length: 4, decimals: 2}
    effective: {from: valid_from}

lookups:
  price: {file: prices, match: {product: product}, as_of: sold}

views:
  # View 101, Sales_by_store.
  # LAYOUT: the report has a title in place of the export's page header and footer.
  # LAYOUT: sort keys are columns, without their labels and break headings.
  sales_by_store:
    id: 101
    source: sales
    columns:
      - {name: store, sort: asc}
      - {name: product, value: price.name, default: "", sort: asc}
      - {name: quantity, aggregate: sum, mask: LY10N}
      - {name: value, value: quantity * price.price, aggregate: sum, mask: LY12Y}
    title: Sales by store
    output: report

  # View 102, Returns.
  returns:
    id: 102
    source: sales
    where: quantity < 0
    columns:
      - store
      - sold
      - {name: product, value: price.name, default: ""}
      - quantity
    output: csv

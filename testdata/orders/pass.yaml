# Order lines out of a feed with four record types, one of which has a table.
files:
  orders:
    paths: orders.dat
    format: variable
    encoding: cp037
    copybook: orders.cpy
    fields:
      - {name: file_date, date: CCYYDDD}
    when:
      file_header: is_header
      batch_header: is_batch
      order_head: is_order
      order_body: is_order
      file_trailer: is_trailer
    carry: [file_header, batch_header]

views:
  # A row for each entry of the table, with fields of both headers.
  order_lines:
    source: orders
    each: order_line
    columns:
      - file_date
      - depot
      - order_number
      - {name: line, value: entry_number}
      - product
      - quantity
      - {name: value, value: quantity * unit_price}

  # Reads the rows of the view above.
  sales:
    title: Sales by depot
    source: order_lines
    columns:
      - {name: depot,    sort: asc}
      - {name: product,  sort: asc}
      - {name: quantity, aggregate: sum, subtotal: false}
      - {name: value,    aggregate: sum}
    output: report

  # The trailer's totals, in a shape to set beside the lines.
  counts:
    source: orders
    where: is_order OR is_trailer
    columns:
      - {name: orders,        logic: IF is_order THEN COLUMN = 1 ENDIF, default: 0}
      - {name: stated_orders, value: order_count, default: 0}
      - {name: stated_value,  value: order_value, default: 0}
      - {name: value,         value: 0}
    output: none

  values:
    source: order_lines
    columns:
      - {name: orders,        value: 0}
      - {name: stated_orders, value: 0}
      - {name: stated_value,  value: 0}
      - value
    output: none

  tie_out:
    source: [counts, values]
    columns:
      - {name: orders,        aggregate: sum}
      - {name: stated_orders, aggregate: sum}
      - {name: value,         aggregate: sum}
      - {name: stated_value,  aggregate: sum}
    assert: orders = stated_orders AND value = stated_value

files:
  orders:
    paths: orders.dat
    copybook: orders.cpy
    record_length: 10
                   ^ record_length is 10, but the fields end at byte 19
    fields: [{name: kind, date: CCYYMMDD}, {name: line_count, type: text}]
                                ^ field KIND: 1 bytes cannot hold a date in the layout CCYYMMDD
                                                                    ^ the copybook gives the layout, so a field can add only date, default, empty, invalid and byte_order
    when: {byer: is_order, seller: kind}
           ^ file orders has no field or group byer (did you mean buyer?)
                                   ^ kind is a value, not a condition (compare it with something)
                   ^ field seller_name depends on itself
    carry: [order_line]
            ^ every record has order_line, so there is nothing to carry (say under when which records have it)
  circular:
    paths: orders.dat
    copybook: orders.cpy
    derived: {sold: {value: name OF seller}}
    when: {seller: sold = "X"}
views:
  names:
    source: orders
    columns:
      - {name: name}
               ^ file orders has 2 items named name (say which with OF and its group, or write buyer_name or seller_name)
      - {name: a, value: name OF order_line}
                         ^ unknown field name OF order_line in orders (name is not in order_line)
      - {name: price}
               ^ price is in a table (write price(1), or give the view each)
      - {name: b, value: price(4)}
                         ^ price(4) is outside its table, whose entries are 1 to 3
      - {name: c, value: kind(1)}
                         ^ kind is not in a table, so it takes no subscript
      - {name: d, value: is_order}
                         ^ is_order is a level-88 condition, not a value (test it alone, as in IF is_order THEN)
      - {name: e, value: LINE-COUNT + 1}
                         ^ LINE-COUNT is a name, but a hyphen subtracts (write line_count or {LINE-COUNT} for the name, or LINE - COUNT to subtract)
  entries: {source: orders, each: price, columns: all}
                                  ^ price is not a table (each names the item that has OCCURS, or a lookup)

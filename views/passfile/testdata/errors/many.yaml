files:
  events: {paths: events.csv, fields: [id, {name: day, type: date}]}
  chart: {paths: chart.csv, fields: [id, above, name, {name: level, type: number}]}
  dated: {paths: dated.csv, fields: [id, above, {name: since, type: date}], effective: {from: since}}
lookups:
  one: {file: chart, match: {id: id}}
  many: {file: chart, match: {id: id}, duplicates: all}
  node: {file: chart, match: {id: id}, parent: above}
  keyless: {file: chart, parent: above}
                                 ^ parent needs match, which names the key that it holds
  mixed: {file: chart, match: {id: id}, parent: level}
                                                ^ the parent is level (a number), but the key is id (text) (give the two fields one type; of several keys, the parent stands for the last in match)
  own: {file: chart, match: {id: id}, parent: id}
                                              ^ id is the record's own key (parent names the field that holds the key of the record above)
  changing: {file: dated, match: {id: id}, as_of: day, parent: above}
                                                               ^ a lookup cannot have both parent and as_of (look up a view that selects the records in force on one date)
  both: {file: chart, match: {id: id}, parent: above, duplicates: all}
                                               ^ a lookup cannot have both parent and duplicates: all (a tree has one record for each key)
views:
  a: {source: events, columns: [many.name]}
                                ^ lookup many finds many records, so only a view with `each: many` can read their fields (ISFOUND(many) says whether there is any; for their total, look up a view that sums them)
  b: {source: events, each: one, columns: [id]}
                            ^ lookup one finds only one record, so there is nothing for each to do (give the lookup `duplicates: all` or a `parent`, or leave each out)
  c: {source: events, each: nod, columns: [id]}
                            ^ file events has no field or group nod (did you mean node?)
  d: {source: events, columns: [{name: line, value: node.name, sort: tree}]}
                                                                     ^ sort: tree needs each, with a lookup that has a parent (each then counts a record at its own node and at every one above)
  e: {source: events, each: node, columns: [{name: id, sort: tree}]}
                                                             ^ sort: tree is for a field of lookup node, and id reads none
  f: {source: events, each: node, columns: [{name: node.name, sort: tree}, {name: node.id, sort: tree}]}
                                                                                                 ^ a view has only one key with sort: tree
  g: {source: events, columns: [{name: x, value: DEPTH(one)}, {name: y, value: DEPTH(node.id)}, {name: z, calculate: DEPTH(node)}, id]}
                                                 ^ lookup one is no tree, so it has no depth (give it a parent)
                                                                               ^ DEPTH takes the name of a lookup (write DEPTH(lookup))
                                                                                                                     ^ lookups are made in the extract phase (give DEPTH a column of its own, with aggregate: max in a summary)

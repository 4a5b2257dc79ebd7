# Typed columns that are updated and deleted in place, with a date for an arrival.
name: stock
version: 1
source: {name: depot, table: stock, mutable: true}
grain: {key: [id]}
time:
  event: counted_on
  arrival: {column: loaded_on, type: date}
  zone: America/New_York
  recheck: all
delivery: {keep: latest}
fields:
  - {name: id, type: integer}
  - {name: counted_on, type: date}
  - {name: price, type: decimal, round: 2}
  - {name: shelf, type: integer, missing_values: ["-1"], min: 0}
models:
  - {name: stock_daily, kind: daily, measures: [{name: price, agg: sum, field: price}, {name: shelves, agg: count, field: shelf}]}

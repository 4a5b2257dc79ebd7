# Typed columns that are updated and deleted in place, with a date for an arrival, and a window over a looked-up rate.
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
lookups:
  - {name: tax, ref: tax_rates, match: {_day: day}, fields: [{name: rate, type: decimal}]}
computed:
  - {name: tax_due, expr: "round(price * rate, 2)"}
models:
  - name: stock_31d
    kind: running
    window: 31d
    measures: [{name: price, agg: sum, field: price}, {name: shelves, agg: count, field: shelf}, {name: tax, agg: sum, field: tax_due}]

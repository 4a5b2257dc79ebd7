# With payments.yml, this uses every key.
name: orders
version: 1
source: {ref: base_orders, mutable: false}
grain: {key: id}
time: {event: ordered_on, arrival: updated_at, zone: UTC}
delivery: {keep: latest, sequence: revision, delete_when: {gone: true}}
fields:
  - {name: id, type: integer}
  - {name: ordered_on, type: date}
  - {name: revision, type: integer}
  - {name: gone, type: boolean}
reconcile:
  against: {ref: books, measures: [orders], tolerance: 100}
models:
  - {name: orders_now, kind: current, from: orders_delta}
  - {name: orders_delta, kind: batch, consumers: [hub_order]}
  - {name: orders_daily, kind: daily, lookback: 0d, measures: [{name: orders, agg: count}]}

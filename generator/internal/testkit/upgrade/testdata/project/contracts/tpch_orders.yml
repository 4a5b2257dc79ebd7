# Typed columns that are updated in place, for the manual's hand-written consumer.
name: tpch_orders
version: 1
source: {ref: loaded_orders, mutable: true}
grain: {key: [o_orderkey]}
time: {event: o_orderdate, arrival: updated_at, zone: UTC}
delivery: {keep: latest, delete_when: {o_orderstatus: [X]}}
fields:
  - {name: o_orderkey, type: integer}
  - {name: o_orderdate, type: date}
  - {name: o_orderstatus, type: string}
  - {name: o_totalprice, type: decimal}
  - {name: balance, type: decimal, path: [money, balance]}
  - {name: rate, type: float}
  - {name: active, type: boolean}
  - {name: checked_at, type: timestamp}
  - {name: notes, type: json}
models:
  - {name: raw_orders, kind: batch, consumers: [sat_orders]}
  - {name: tpch_current, kind: current}

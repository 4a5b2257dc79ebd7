name: tpch_orders
version: 1
description: TPC-H's ORDERS, updated in place, with the time of each row's last change.
owners: {producer: order-service, consumer: data-platform}
source:
  name: tpch
  table: orders
  mutable: true
grain:
  description: One row per order.
  key: [o_orderkey]
time:
  event: o_orderdate
  arrival: updated_at
  zone: UTC
  final_after: 90d
delivery: {keep: latest}
fields:
  - {name: o_orderkey, type: integer, required: true}
  - {name: o_custkey, type: integer, required: true}
  - {name: o_orderstatus, type: string, required: true, values: [F, O, P]}
  - {name: o_totalprice, type: decimal, required: true, min: 0, unit: USD}
  - {name: o_orderdate, type: date, required: true}
  - {name: o_orderpriority, type: string}
  - {name: o_clerk, type: string}
  - {name: o_shippriority, type: integer}
  - {name: o_comment, type: string}
models:
  - name: raw_orders
    kind: batch
    description: The orders that changed since the last load.
    day: order_date
  - name: orders_current
    kind: current
    description: Each order as it stands.
    from: raw_orders
    day: order_date

name: customer_orders
version: 1
description: Orders by the tier that the customer had when ordering.
source: {name: shop, table: orders}
grain: {key: [order_id]}
time: {event: ordered_at, arrival: loaded_at, zone: UTC}
fields:
  - {name: order_id, type: string}
  - {name: ordered_at, type: timestamp}
  - {name: customer_id, type: integer}
  - {name: amount, type: decimal, required: true}
lookups:
  - name: customer
    ref: customers_history
    match: customer_id
    valid: {from: valid_from, to: valid_to}
    fields: [{name: tier, type: string}]
models:
  - name: orders_by_tier
    kind: daily
    by: [tier]
    measures: [{name: amount, agg: sum, field: amount}]

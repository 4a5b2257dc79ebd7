name: purchases
version: 1
description: One row for each purchase or refund.
owners: {producer: checkout-team}
source: {name: shop, table: purchases, payload: data}
grain: {key: [event_id], unique: [order_id, event_type]}
time: {event: event_time, arrival: publish_time, zone: Asia/Tokyo}
on_violation: {hold_above: 1%}
fields:
  - {name: event_id, type: string}
  - {name: event_time, type: timestamp}
  - {name: event_type, type: string, required: true, values: [purchase, refund]}
  - {name: order_id, type: string, required: true}
  - {name: amount_jpy, type: integer, required: true, min: 0}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount_jpy, negate_when: {event_type: [refund]}}

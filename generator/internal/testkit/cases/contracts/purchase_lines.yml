name: purchase_lines
version: 1
description: One row for each line, which repeats the total of its order.
owners: {producer: checkout-team}
source: {name: shop, table: purchase_lines, payload: data}
grain: {key: [event_id], unique: [order_id, event_type, line_no]}
time: {event: event_time, arrival: publish_time, zone: Asia/Tokyo}
on_violation: {hold_above: 1%}
fields:
  - {name: event_id, type: string}
  - {name: event_time, type: timestamp}
  - {name: event_type, type: string, required: true, values: [purchase, refund]}
  - {name: order_id, type: string, required: true}
  - {name: line_no, type: integer, required: true}
  - {name: amount_jpy, type: integer, required: true, min: 0, per: order_id}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount_jpy, negate_when: {event_type: [refund]}}

name: purchase_events
version: 1
description: Purchases and refunds, as a Pub/Sub subscription writes them.
owners: {producer: payments-team, consumer: data-platform}
source:
  name: pubsub
  table: purchase_events
  payload: data
grain:
  description: One row per payment or refund of an order.
  key: [event_id]
  unique: [order_id, event_type]
time:
  event: event_time
  arrival: publish_time
  zone: Asia/Tokyo
  late_within: 3d
delivery: {guarantee: at_least_once, keep: first, redelivery_within: 7d}
fields:
  - {name: event_id, type: string, required: true}
  - {name: event_time, type: timestamp, required: true}
  - {name: event_type, type: string, required: true, values: [purchase, refund]}
  - {name: order_id, type: string, required: true}
  - {name: amount_jpy, type: integer, required: true, min: 0, unit: JPY with tax}
on_violation:
  hold_above: 1%
change: {notice: 14d, migration: 30d}
models:
  - name: mart_revenue_daily
    kind: daily
    day: event_date_jst
    measures:
      - {name: purchases, agg: count, where: {event_type: purchase}}
      - {name: gross_jpy, agg: sum, field: amount_jpy, where: {event_type: purchase}}
      - {name: refunded_jpy, agg: sum, field: amount_jpy, where: {event_type: refund}}
      - {name: net_jpy, agg: sum, field: amount_jpy, negate_when: {event_type: refund}}
  - name: mart_revenue_to_date
    kind: running
    day: event_date_jst
    measures:
      - {name: net_jpy, agg: sum, field: amount_jpy, negate_when: {event_type: refund}}

# A JSON payload with every rule, in a source that expires.
name: payments
version: 2
description: Payments at the till.
owners: {producer: "checkout's team", consumer: 経理}
tags: [money]
source:
  name: till
  table: payments
  payload: data
  payload_type: text
  partition: {column: received_at, within: 1h, type: timestamp}
  retention: 5d
  ignore: [trace]
grain: {key: [id], unique: [order_id, kind, line], description: One line of a payment.}
time:
  event: paid_at
  arrival: publish_time
  zone: America/New_York
  safety: 5m
  earliest: 2020-01-01
  max_ahead: 2h
  final_after: 2d
  late_within: 2d
  max_silence: 12h
delivery: {guarantee: at_least_once, keep: first, redelivery_within: 2d}
fields:
  - {name: id, type: string}
  - {name: paid_at, type: timestamp}
  - {name: order_id, type: string, pattern: "o[0-9]+"}
  - {name: line, type: integer}
  - {name: kind, type: string, values: [purchase, refund, 返品], required: true}
  - {name: amount, type: integer, required: true, min: 0, unit: yen, description: With tax., renamed_from: {name: yen, until: 2026-05-03}}
  - {name: shipping, type: decimal, per: order_id, path: [fees, shipping]}
  - {name: weight, type: float, max: 1000}
  - {name: gift, type: boolean}
  - {name: due, type: date}
  - {name: email, type: string, sensitive: true}
  - {name: extra, type: json}
  - {name: store, type: string, column: store_code, required: true, since: 2026-06-01}
on_violation:
  hold_above: 40%
  hold_amount: {field: amount, above: 90%}
  min_rows: 2
  waived: [2026-05-01]
  keep_for: 3d
change: {notice: 14d, migration: 7d, effective: 2026-04-26}
reconcile:
  days: 10
  severity: error
  against: {ref: finance_totals, model: payments_daily, measures: [net]}
models:
  - name: payments_daily
    kind: daily
    description: Takings by day.
    folder: models/marts
    config: {meta: {owner: finance}}
    measures:
      - {name: payments, agg: count}
      - {name: net, agg: sum, field: amount, negate_when: {kind: [refund, 返品]}, description: After refunds.}
      - {name: shipping, agg: sum, field: shipping}
      - {name: mean, agg: avg, field: amount, where: {kind: [purchase]}}
      - {name: heaviest, agg: max, field: weight}
  - name: payments_to_date
    kind: running
    by: [gift]
    where: {kind: {not: [返品]}}
    measures:
      - {name: amount, agg: sum, field: amount}
  - {name: payments_batch, kind: batch, where: {kind: [purchase]}}

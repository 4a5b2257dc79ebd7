# A JSON payload with every rule, the first copy kept, in a zone with clock changes.
name: payments
version: 1
owners: {producer: "checkout's team", consumer: 経理}
source:
  name: shop
  table: payments
  payload: data
  partition: {column: received_at, within: 1h}
grain: {key: [id], unique: [order_id, kind, line]}
time:
  event: paid_at
  arrival: publish_time
  zone: America/New_York
  final_after: 2d
  late_within: 2d
  max_silence: 12h
delivery: {keep: first, redelivery_within: 2d}
fields:
  - {name: id, type: string}
  - {name: paid_at, type: timestamp}
  - {name: order_id, type: string, pattern: "o[0-9]+"}
  - {name: line, type: integer}
  - {name: kind, type: string, values: [purchase, refund, 返品], required: true}
  - {name: amount, type: integer, required: true, min: 0, renamed_from: {name: yen, until: 2026-11-01}}
  - {name: shipping, type: decimal, per: order_id, path: [fees, shipping]}
  - {name: weight, type: float, max: 1000}
  - {name: gift, type: boolean}
  - {name: due, type: date}
  - {name: email, type: string, sensitive: true}
  - {name: extra, type: json}
  - {name: store, type: string, required: true, since: 2026-11-05}
on_violation:
  hold_above: 25%
  hold_amount: {field: amount, above: 50%}
  waived: [2026-10-31]
  keep_for: 3d
reconcile:
  against: {ref: finance_totals, model: payments_daily, measures: [net]}
models:
  - name: payments_daily
    kind: daily
    measures:
      - {name: payments, agg: count}
      - {name: net, agg: sum, field: amount, negate_when: {kind: [refund, 返品]}}
      - {name: shipping, agg: sum, field: shipping, negate_when: {kind: [refund]}}
      - {name: mean, agg: avg, field: amount, where: {kind: [purchase]}}
      - {name: heaviest, agg: max, field: weight}
      - {name: first_id, agg: min, field: id}
  - name: payments_to_date
    kind: running
    by: [gift]
    where: {kind: {not: [返品]}}
    measures:
      - {name: amount, agg: sum, field: amount}
      - {name: mean_shipping, agg: avg, field: shipping}
  - {name: payments_batch, kind: batch, where: {kind: [purchase]}}

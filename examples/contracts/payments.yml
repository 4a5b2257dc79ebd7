name: payments
version: 1
description: Payments less their refunds, on the day of the payment.
source: {name: billing, table: payments}
grain: {key: [payment_id]}
time: {event: paid_at, arrival: loaded_at, zone: UTC}
fields:
  - {name: payment_id, type: string}
  - {name: paid_at, type: timestamp}
  - {name: amount, type: decimal, required: true}
models:
  - name: net_revenue_daily
    kind: sql
    file: net_revenue_daily.sql
    inputs: [payments, {contract: refunds, days_after: 30}]

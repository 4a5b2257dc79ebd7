name: refunds
version: 1
description: Refunds of payments. A refund can be corrected, and a day with many bad rows is held.
source: {name: billing, table: refunds}
grain: {key: [refund_id]}
time: {event: refunded_at, arrival: loaded_at, zone: UTC}
delivery: {keep: latest}
on_violation: {hold_above: 25%, min_rows: 2}
fields:
  - {name: refund_id, type: string}
  - {name: payment_id, type: string, required: true}
  - {name: refunded_at, type: timestamp}
  - {name: amount, type: decimal, required: true}

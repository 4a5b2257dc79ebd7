name: corrected_lines
version: 1
description: Lines repeat the total of their order, and can be deleted.
source: {name: shop, table: corrected_lines}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
delivery: {keep: latest, delete_when: {op: [delete]}}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: order_id, type: string}
  - {name: amount, type: integer, per: order_id}
  - {name: op, type: string}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount}

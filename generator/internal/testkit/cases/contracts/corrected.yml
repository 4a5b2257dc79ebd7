name: corrected
version: 1
description: Rows are corrected and deleted.
source: {name: shop, table: corrected}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
delivery: {keep: latest, delete_when: {op: [delete]}}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: amount, type: integer, stored_as: text}
  - {name: op, type: string}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount}

name: same_day
version: 1
description: Rows are corrected and deleted, and keep their day.
source: {name: shop, table: same_day}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
delivery: {keep: latest, same_day: true, delete_when: {op: [delete]}}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: amount, type: integer}
  - {name: op, type: string}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount}

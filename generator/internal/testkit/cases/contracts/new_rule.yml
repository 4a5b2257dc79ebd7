name: new_rule
version: 1
description: A field became required.
source: {name: shop, table: new_rule}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: amount, type: integer}
  - {name: member, type: string, required: true, since: 2026-05-03}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount}

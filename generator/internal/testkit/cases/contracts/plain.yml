name: plain
version: 1
description: Typed columns, and the first copy is kept.
source: {name: shop, table: plain}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: member, type: string}
  - {name: amount, type: integer}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount}

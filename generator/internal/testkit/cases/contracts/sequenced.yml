name: sequenced
version: 1
description: The highest sequence is kept.
source: {name: shop, table: sequenced}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
delivery: {keep: latest, sequence: seq}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: seq, type: integer}
  - {name: amount, type: integer}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount}

name: expiring
version: 1
description: The source keeps a row for 90 days.
source: {name: shop, table: expiring, retention: 90d}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: amount, type: integer}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount}

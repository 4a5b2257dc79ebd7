name: lookback
version: 1
description: A daily model that may defer days.
source: {name: shop, table: lookback}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: amount, type: integer}
models:
  - name: daily
    kind: daily
    lookback: 3d
    measures:
      - {name: amount, agg: sum, field: amount}

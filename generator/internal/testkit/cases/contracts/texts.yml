name: texts
version: 1
description: Values are stored as text.
source: {name: shop, table: texts}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp, stored_as: text}
  - {name: amount, type: integer, stored_as: text}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount}

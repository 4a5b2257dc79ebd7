name: payloads
version: 1
description: The fields are in a JSON payload.
source: {name: shop, table: payloads, payload: data}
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

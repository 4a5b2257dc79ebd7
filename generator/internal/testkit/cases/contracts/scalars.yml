name: scalars
version: 1
description: Allowed values that YAML would take for something else.
source: {name: shop, table: scalars}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: amount, type: integer}
  - {name: code, type: string, values: [NO, 010, 1.10]}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount}

name: order_lines
version: 1
description: The key has two fields.
source: {name: shop, table: order_lines}
grain: {key: [order_id, line]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: order_id, type: integer}
  - {name: line, type: integer}
  - {name: event_ts, type: timestamp}
  - {name: member, type: string}
  - {name: amount, type: integer}
models:
  - name: daily
    kind: daily
    by: [member]
    measures:
      - {name: amount, agg: sum, field: amount}

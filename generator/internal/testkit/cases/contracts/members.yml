name: members
version: 1
description: Figures that cannot be added across days.
source: {name: shop, table: members}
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
      - {name: members, agg: count_distinct, field: member}
  - name: to_date
    kind: running
    measures:
      - {name: amount, agg: sum, field: amount}

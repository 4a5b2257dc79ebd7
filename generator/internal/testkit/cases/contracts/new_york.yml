name: new_york
version: 1
description: Days in a zone whose clocks change.
source: {name: shop, table: new_york}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: America/New_York}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: amount, type: integer}
models:
  - name: daily
    kind: daily
    measures:
      - {name: amount, agg: sum, field: amount}

name: c
version: 1
description: Versions come in a payload, and each run compares some dates with the source.
source: {name: shop, table: events, payload: data}
grain: {key: [id]}
time: {event: at_time, arrival: loaded_at, zone: UTC, recheck: 4d}
delivery: {keep: latest, sequence: seq}
fields:
  - {name: id, type: string}
  - {name: at_time, type: timestamp}
  - {name: seq, type: integer}
  - {name: amount, type: decimal, per: seq}
models:
  - {name: to_date, kind: running, measures: [{name: total, agg: sum, field: amount}, {name: mean, agg: avg, field: amount}]}

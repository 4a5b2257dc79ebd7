name: c
version: 1
description: Versions come in a payload, and each run compares some dates with the source.
source: {name: shop, table: events, payload: data}
grain: {key: [id]}
time: {event: at_time, arrival: {column: loaded_at, epoch: nanoseconds}, zone: UTC, recheck: 4d}
delivery: {keep: latest, sequence: seq}
on_violation: {hold_above: 40%, min_rows: 4}
fields:
  - {name: id, type: string}
  - {name: at_time, type: timestamp, epoch: seconds}
  - {name: seq, type: integer}
  - {name: paid_at, type: timestamp, epoch: milliseconds}
  - {name: basket, type: integer}
  - {name: amount, type: decimal, per: basket}
models:
  - {name: to_date, kind: running, measures: [{name: total, agg: sum, field: amount}, {name: mean, agg: avg, field: amount}]}
  - {name: lately, kind: running, window: 2d, measures: [{name: lines, agg: count}]}

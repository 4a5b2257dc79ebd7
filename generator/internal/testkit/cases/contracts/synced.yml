name: synced
version: 1
description: A table that a loader keeps equal to another, so a deleted row leaves no trace.
source: {name: shop, table: synced, mutable: true}
grain: {key: [id]}
time: {event: at, arrival: loaded_at, zone: UTC, recheck: all}
delivery: {keep: latest}
fields:
  - {name: id, type: integer}
  - {name: at, type: timestamp}
  - {name: amount, type: integer}
models:
  - {name: daily, kind: daily, measures: [{name: total, agg: sum, field: amount}]}

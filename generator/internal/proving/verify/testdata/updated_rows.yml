name: c
version: 1
description: Rows are updated and deleted in place, and handed on in batches.
source: {name: shop, table: events, mutable: true}
grain: {key: [id]}
time: {event: on_day, arrival: loaded_at, zone: Asia/Tokyo, final_after: 3d}
delivery: {keep: latest, delete_when: {op: [delete]}}
on_violation: {hold_above: 40%, min_rows: 4}
fields:
  - {name: id, type: integer}
  - {name: on_day, type: date}
  - {name: op, type: string}
  - {name: amount, type: decimal, max: 1000}
models:
  - {name: delta, kind: batch}
  - {name: latest_rows, kind: current, from: delta}

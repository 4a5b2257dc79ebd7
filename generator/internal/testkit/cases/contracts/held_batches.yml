name: held_batches
version: 1
description: A batch and its consumer, under a hold.
source: {name: shop, table: held_batches}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
on_violation: {hold_above: 40%}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: amount, type: integer, min: 0}
models:
  - {name: delta, kind: batch}
  - {name: latest_rows, kind: current, from: delta}

name: closing
version: 1
description: A week as reported on Monday, and each version of a key, in a feed that can be held.
source: {name: shop, table: closing}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: UTC, final_after: 1d}
delivery: {keep: latest, delete_when: {op: [d]}}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: changed_at, type: timestamp}
  - {name: op, type: string}
  - {name: amount, type: integer}
on_violation: {hold_above: 50%}
models:
  - {name: reported, kind: daily, period: week, as_of: 1d, measures: [{name: amount, agg: sum, field: amount}]}
  - {name: versions, kind: history, valid_from: changed_at, where: amount > 0}

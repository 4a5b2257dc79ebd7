name: c
version: 1
description: A change feed with new keys and truncates, shown as it is and as it was.
source: {name: shop, table: events}
grain: {key: [id]}
time: {event: at_time, arrival: {column: loaded_at, epoch: milliseconds}, zone: Europe/Berlin, final_after: 3d}
delivery: {keep: latest, sequence: seq, delete_when: {op: d}, truncate_when: {op: t}, previous_key: was}
on_violation: {hold_above: 40%, min_rows: 4}
fields:
  - {name: id, type: string}
  - {name: was, type: string}
  - {name: op, type: string}
  - {name: seq, type: integer, default: 0}
  - {name: at_time, type: timestamp}
  - {name: tier, type: string, values: [free, paid]}
  - {name: amount, type: decimal, stored_as: text, round: 2}
models:
  - {name: tiers, kind: history, where: {tier: [paid]}, track: [tier], valid_from: at_time}
  - {name: latest_rows, kind: current}
  - {name: reported, kind: daily, period: week, as_of: 1d, measures: [{name: total, agg: sum, field: amount}]}
  - {name: settled, kind: daily, as_of: 4d, measures: [{name: lines, agg: count}]}

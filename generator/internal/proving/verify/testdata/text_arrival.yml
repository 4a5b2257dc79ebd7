name: c
version: 1
description: A source that cannot be pruned, with many types, an old mart, and tests that stop a build.
source: {name: shop, table: events, where: {channel: {not: [test]}}}
grain: {key: [id, line]}
time: {event: at_time, arrival: {column: loaded_at, stored_as: text}, zone: Europe/Berlin, final_after: 3d}
delivery: {keep: first, sequence: seq}
reconcile: {days: 5d, severity: error}
fields:
  - {name: id, type: string}
  - {name: line, type: integer}
  - {name: seq, type: integer}
  - {name: at_time, type: timestamp, stored_as: text, zone: America/New_York}
  - {name: details, type: json}
  - {name: channel, type: string}
  - {name: email, type: string, sensitive: true, pattern: "[a-z]+"}
  - {name: weight, type: float}
  - {name: amount, type: integer, max: 1000}
models:
  - {name: weekly, kind: daily, period: week, inherit: {ref: old_weekly, before: 2026-04-06}, measures: [{name: total, agg: sum, field: amount}]}
  - {name: to_date, kind: running, measures: [{name: lines, agg: count}]}

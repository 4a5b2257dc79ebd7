# An arrival that is a count of milliseconds, and a condition on a typed field.
name: pings
version: 1
source:
  name: web
  table: pings
  where: {kind: [ping]}
  partition: {column: load_date, type: date, within: 1d}
grain: {key: [id]}
time: {event: sent_at, arrival: {column: received_ms, epoch: milliseconds}, zone: UTC}
delivery: {redelivery_within: 1h}
fields:
  - {name: id, type: string}
  - {name: sent_at, type: timestamp}
  - {name: kind, type: string}
models:
  - {name: pings_daily, kind: daily, measures: [{name: pings, agg: count}]}

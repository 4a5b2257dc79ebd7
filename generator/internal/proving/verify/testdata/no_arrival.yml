name: c
version: 1
description: A table with no load time, of which only some rows are input.
source: {name: shop, table: events, where: {kind: [sale]}}
grain: {key: [id]}
time: {event: on_day, zone: America/New_York, recheck: all}
fields:
  - {name: id, type: integer}
  - {name: on_day, type: date}
  - {name: kind, type: string}
  - {name: member, type: string}
models:
  - {name: daily, kind: daily, measures: [{name: members, agg: count_distinct, field: member}]}

# A table with no load time.
name: visits
version: 1
source: {name: clinic, table: visits}
grain: {key: [id]}
time: {event: seen_at, zone: Asia/Tokyo, recheck: all}
fields:
  - {name: id, type: integer}
  - {name: seen_at, type: timestamp}
  - {name: fee, type: integer}
models:
  - {name: visits_daily, kind: daily, measures: [{name: fee, agg: sum, field: fee}]}

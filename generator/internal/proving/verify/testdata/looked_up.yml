name: c
version: 1
description: Marts with a lookup, a window, quiet days and a close.
source: {name: shop, table: events, partition: {column: part, within: 2h}}
grain: {key: [id]}
time: {event: at_time, arrival: loaded_at, zone: Asia/Tokyo, day_starts: "04:00", final_after: 2d}
delivery: {keep: latest, same_day: true}
fields:
  - {name: id, type: integer}
  - {name: at_time, type: timestamp}
  - {name: shop, type: string}
  - {name: amount, type: integer, min: 0, max: 1000}
computed: [{name: doubled, expr: amount * 2}]
lookups: [{name: brand, ref: brands, match: [shop], valid: {from: since, to: until}, fields: [{name: brand, type: string}]}]
models:
  - {name: by_brand, kind: daily, by: [brand], close: 1d, measures: [{name: total, agg: sum, field: doubled}, {name: closing, agg: last, field: amount}]}
  - {name: stock, kind: running, window: 3d, fill: true, by: [shop], measures: [{name: total, agg: sum, field: amount}]}

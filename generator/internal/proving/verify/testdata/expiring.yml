name: c
version: 1
description: A payload whose rows expire, so that a change must judge stored ones again.
source: {name: shop, table: events, payload: data, retention: 6d, where: {channel: {not: [test]}}}
grain: {key: [id]}
time: {event: at_time, arrival: loaded_at, zone: Asia/Tokyo}
delivery: {keep: first}
fields:
  - {name: id, type: string}
  - {name: at_time, type: timestamp}
  - {name: note, type: string}
  - {name: channel, type: string}
  - {name: kind, type: string, values: [sale, refund]}
  - {name: amount, type: integer, min: 0, max: 900}
models:
  - {name: daily, kind: daily, lookback: 2d, by: [kind], measures: [{name: total, agg: sum, field: amount}]}

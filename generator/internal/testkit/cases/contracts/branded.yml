name: branded
version: 1
description: A value that is looked up as of the event, and an expression that can overflow.
source: {name: shop, table: branded}
grain: {key: [id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: shop, type: string}
  - {name: amount, type: integer}
computed:
  - {name: doubled, expr: amount * 2}
lookups:
  - {name: owner, source: crm, table: shops, match: {shop: code}, valid: {from: since, to: until}, fields: [{name: brand, type: string}]}
models:
  - {name: daily, kind: daily, by: [brand], measures: [{name: total, agg: sum, field: doubled}]}
  - {name: rolling, kind: running, window: 3d, measures: [{name: total, agg: sum, field: amount}]}

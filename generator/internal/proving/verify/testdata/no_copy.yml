name: c
version: 1
source: {name: shop, table: events, copy: false}
grain: {key: [id]}
time: {event: at_time, arrival: loaded_at, zone: Asia/Tokyo}
delivery: {keep: first, redelivery_within: 2d}
fields:
  - {name: id, type: string}
  - {name: at_time, type: timestamp}
  - {name: kind, type: string, values: [sale, refund]}
  - {name: buyer, type: string}
  - {name: amount, type: integer, required: true, min: 0}
models:
  - {name: daily, kind: daily, where: {kind: [sale]}, measures: [{name: total, agg: sum, field: amount}]}
  - {name: buyers, kind: daily, measures: [{name: buyers, agg: count_distinct, field: buyer}]}

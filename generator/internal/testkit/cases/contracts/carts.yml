name: carts
version: 1
description: Money that the producer added up as floats.
source: {name: shop, table: carts}
grain: {key: [id]}
time: {event: at, arrival: loaded_at, zone: UTC}
fields:
  - {name: id, type: integer}
  - {name: at, type: timestamp}
  - {name: amount, type: decimal, round: 2}
models:
  - {name: daily, kind: daily, measures: [{name: total, agg: sum, field: amount}]}

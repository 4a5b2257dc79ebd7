name: segment
version: 1
description: Segment's events, with a list of products in a payload and a list of structs in a column.
source: {name: shop, table: segment, payload: msg}
grain: {key: [id]}
time: {event: at, arrival: loaded_at, zone: UTC}
fields:
  - {name: id, type: integer}
  - {name: at, type: timestamp}
  - {name: sku, type: string, path: "properties.products[0].sku"}
  - {name: amount, type: integer, column: "payments[1].amount"}
models:
  - {name: daily, kind: daily, by: [sku], measures: [{name: total, agg: sum, field: amount}]}

name: baskets
version: 1
description: One row for each item of a basket, whose payload holds them as an array.
source: {name: shop, table: baskets, payload: data}
grain: {key: [basket_id]}
time: {event: checked_out_at, arrival: publish_time, zone: UTC}
delivery: {keep: latest}
fields:
  - {name: basket_id, type: string}
  - {name: checked_out_at, type: timestamp}
  - {name: items, type: json, required: true}
models:
  - {name: line_items, kind: sql, file: line_items.sql}

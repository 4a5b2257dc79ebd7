name: mysql_orders
version: 1
description: MySQL writes a date of zeros for no date. A doubtful age is no reason to lose an order.
source: {name: shop, table: mysql_orders}
grain: {key: [id]}
time: {event: at, arrival: loaded_at, zone: UTC}
fields:
  - {name: id, type: integer}
  - {name: at, type: timestamp}
  - {name: amount, type: integer}
  - {name: cancelled_at, type: timestamp, stored_as: text, zone: UTC, missing_values: ["0000-00-00 00:00:00"]}
  - {name: age, type: integer, stored_as: text, max: 120, on_violation: warn}
models:
  - {name: daily, kind: daily, measures: [{name: total, agg: sum, field: amount}]}

name: dlt
version: 1
description: A table that dlt loaded, whose only load time is the load's id.
source: {name: shop, table: dlt}
grain: {key: [id]}
time: {event: at, arrival: {column: _dlt_load_id, epoch: seconds, stored_as: text}, zone: UTC}
fields:
  - {name: id, type: integer}
  - {name: at, type: timestamp}
  - {name: amount, type: integer}
models:
  - {name: daily, kind: daily, measures: [{name: total, agg: sum, field: amount}]}

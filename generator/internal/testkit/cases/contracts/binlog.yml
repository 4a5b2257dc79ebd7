name: binlog
version: 1
description: A binary log, whose position starts again in each file.
source: {name: shop, table: binlog}
grain: {key: [id]}
time: {event: at, arrival: loaded_at, zone: UTC}
delivery: {keep: latest, sequence: [log_file, log_pos]}
fields:
  - {name: id, type: integer}
  - {name: log_pos, type: integer}
  - {name: log_file, type: string}
  - {name: at, type: timestamp}
  - {name: amount, type: integer}
models:
  - {name: daily, kind: daily, measures: [{name: total, agg: sum, field: amount}]}

# A source that is partitioned by a date, with a payload of BigQuery's JSON type.
name: readings
version: 1
source:
  name: plant
  table: readings
  payload: doc
  payload_type: json
  partition: {column: load_date, type: date, within: 1d}
grain: {key: [sensor, taken_at]}
time: {event: taken_at, arrival: loaded_at, zone: UTC}
delivery: {redelivery_within: 1h}
fields:
  - {name: sensor, type: string}
  - {name: taken_at, type: timestamp}
  - {name: litres, type: decimal}
models:
  - {name: litres_daily, kind: daily, by: [sensor], measures: [{name: litres, agg: avg, field: litres}]}

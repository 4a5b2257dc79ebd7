# An ingestion-time partitioned source, with a model of each kind.
name: clicks
version: 1
source:
  name: web
  table: clicks
  partition: {column: _PARTITIONTIME, within: 1d}
  retention: 400d
grain: {key: [id]}
time: {event: clicked_at, arrival: loaded_at, zone: Europe/Berlin, recheck: 3d}
delivery: {redelivery_within: 1d}
fields:
  - {name: id, type: string}
  - {name: clicked_at, type: timestamp}
  - {name: visitor, type: string}
  - {name: page, type: string}
reconcile: {severity: error}
models:
  - {name: clicks_daily, kind: daily, by: [page], lookback: 3d, measures: [{name: visitors, agg: count_distinct, field: visitor}]}
  - {name: clicks_to_date, kind: running, by: [page], measures: [{name: clicks, agg: count}]}
  - {name: visitors_to_date, kind: running, measures: [{name: visitors, agg: count_distinct, field: visitor}]}
  - {name: clicks_batch, kind: batch}
  - {name: clicks_current, kind: current, from: clicks_batch}

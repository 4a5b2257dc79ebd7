# A loader's table whose arrival is text, beside the column that partitions it.
name: syncs
version: 1
source:
  name: loader
  table: syncs
  mutable: true
  partition: {column: _PARTITIONTIME, within: 1d}
grain: {key: [id]}
time: {event: created_at, arrival: {column: synced, stored_as: text}, zone: UTC, recheck: 3d}
delivery: {keep: latest}
fields:
  - {name: id, type: string, dbt: {policy_tags: [projects/p/locations/us/taxonomies/1/policyTags/2]}}
  - {name: created_at, type: timestamp}
  - {name: sku, type: string, path: "items[0].sku"}
models:
  - {name: syncs_current, kind: current}

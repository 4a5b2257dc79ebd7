# A change feed: tombstones, a key in either half of the envelope, a sequence in two parts, and an epoch for an arrival.
name: changes
version: 1
source:
  name: binlog
  table: changes
  payload: value
  where: {value: {not: [null]}, op: {not: [m]}}
grain: {key: [id]}
time:
  event: placed_at
  arrival: {column: load_id, epoch: seconds, stored_as: text}
  zone: Europe/Berlin
delivery: {keep: latest, sequence: [file, pos], delete_when: {op: [d]}}
fields:
  - {name: id, type: integer, path: after.id, fallback: before.id, dbt: {data_tests: [not_null], meta: {owner: shop}}}
  - {name: file, type: string, path: source.file}
  - {name: pos, type: integer, path: source.pos}
  - {name: op, type: string}
  - {name: placed_at, type: timestamp, path: after.placed_at}
  - {name: shipped_on, type: date, path: after.shipped_on, missing_values: ["0000-00-00"]}
  - {name: total, type: decimal, path: after.total, round: 2, required: true}
  - {name: sku, type: string, path: "after.items[0].sku"}
  - {name: quantity, type: integer, path: after.quantity, max: 100, on_violation: warn}
on_violation: {warn_above: 30%}
models:
  - name: changes_weekly
    kind: daily
    period: week
    as_of: 0d
    by: [sku]
    dbt: {tags: [finance]}
    measures:
      - {name: total, agg: sum, field: total, dbt: {meta: {unit: EUR}}}
      - {name: quantity, agg: sum, field: quantity}
  - {name: changes_history, kind: history}

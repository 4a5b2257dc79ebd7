# A change feed, with the keys that only such feeds need.
name: changes
version: 1
source:
  name: kafka
  table: order_changes
  payload: value
  where: {value: {not: null}, op: {not: [t]}}
grain: {key: id}
time:
  event: created_at
  arrival: {column: load_id, type: timestamp, stored_as: text, epoch: seconds}
  zone: UTC
  recheck: all
delivery: {keep: latest, same_day: false, sequence: [file, pos], delete_when: {op: d}}
fields:
  - {name: id, type: integer, path: after.id, fallback: before.id}
  - {name: created_at, type: timestamp, path: after.created_at}
  - {name: file, type: string}
  - {name: pos, type: integer}
  - {name: op, type: string, values: [c, u, d]}
  - {name: shipped_on, type: date, missing_values: [0000-00-00, NULL, "", 0], on_violation: warn}
  - {name: sku, type: string, path: "items[0].codes[1][2]", fallback: ["items[0]", sku]}
  - {name: first_tag, type: string, path: "tags[0]"}
  - {name: paid_at, type: timestamp, column: paid_at, missing_values: 1970-01-01 00:00:00}
  - {name: sent_at, type: timestamp, column: sent_at, epoch: seconds, missing_values: [0, -1]}
  - name: total
    type: decimal
    round: 2
    dbt: {data_tests: [not_null, {at_least: {value: 1}}], meta: {pii: false}, tags: 2026, policy_tags: [taxonomies/1/money]}
on_violation: {warn_above: 0.5%}
models:
  - name: sales
    kind: daily
    dbt: {data_tests: [has_rows], meta: {team: data}, tags: [finance]}
    measures:
      - {name: total, agg: sum, field: total, dbt: {data_tests: [not_null], meta: {unit: USD}, tags: [kpi], policy_tags: secret}}

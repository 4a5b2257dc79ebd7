# A change feed that expires, with an arrival in text, a history, a batch and a lookup by time.
name: subscriptions
version: 1
source: {name: cdc, table: subscriptions, payload: msg, retention: 6d, where: {op: [c, u, d]}}
grain: {key: [id]}
time: {event: started_on, arrival: {column: loaded_at, stored_as: text}, zone: America/New_York}
delivery: {keep: latest, sequence: lsn, delete_when: {op: d}}
fields:
  - {name: id, type: string, fallback: before.id}
  - {name: lsn, type: integer}
  - {name: op, type: string}
  - {name: started_on, type: date}
  - {name: changed_at, type: timestamp}
  - {name: plan, type: string}
  - {name: price, type: decimal, round: 2, required: true, min: 0}
  - {name: seats, type: integer, missing_values: [-1], max: 100, on_violation: warn}
lookups:
  - name: tax
    ref: tax_rates
    match: plan
    valid: {from: since, to: till, type: date}
    fields: [{name: rate, type: decimal}]
computed:
  - {name: tax_due, expr: price * rate}
on_violation: {warn_above: 10%, hold_above: 40%}
models:
  - name: subscriptions_daily
    kind: daily
    measures: [{name: price, agg: sum, field: price}, {name: tax_due, agg: sum, field: tax_due}]
  - {name: subscriptions_reported, kind: daily, as_of: 3d, measures: [{name: price, agg: sum, field: price}]}
  - {name: subscriptions_history, kind: history, valid_from: changed_at}
  - {name: subscriptions_batch, kind: batch}
  - {name: subscriptions_current, kind: current, from: subscriptions_batch}

name: customers
version: 1
description: Customers from a change feed, as they are now and as they have been.
source: {name: crm, table: customer_changes}
grain: {key: [customer_id]}
time: {event: changed_at, arrival: loaded_at, zone: UTC}
delivery: {keep: latest, sequence: changed_at, delete_when: {op: [delete]}}
fields:
  - {name: customer_id, type: integer}
  - {name: changed_at, type: timestamp}
  - {name: op, type: string}
  - {name: tier, type: string}
models:
  - {name: customers_current, kind: current}
  - {name: customers_history, kind: history, valid_from: changed_at}

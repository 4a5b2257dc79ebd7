name: customers
version: 1
source: {name: crm, table: customers}
grain: {key: [customer_id]}
time: {event: created_at, arrival: loaded_at, zone: UTC}
delivery: {keep: latest}
fields:
  - {name: customer_id, type: string}
  - {name: created_at, type: timestamp}
  - {name: updated_at, type: timestamp}
models:
  - {name: customer_history, kind: history, valid_from: updated_at}
  - name: first_orders
    kind: sql
    file: first_orders.sql
    inputs: [customers, {contract: sales, days_before: all, days_after: 30}]

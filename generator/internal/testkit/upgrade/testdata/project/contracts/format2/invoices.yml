# Rows that are updated in place and stamped with a date, and a select over two contracts.
name: invoices
version: 1
source: {name: billing, table: invoices, mutable: true}
grain: {key: [id]}
time: {event: issued_on, arrival: {column: synced_on, type: date}, zone: Asia/Tokyo, recheck: all}
delivery: {keep: latest}
fields:
  - {name: id, type: string}
  - {name: issued_on, type: date}
  - {name: yen, type: integer, required: true}
models:
  - {name: invoices_daily, kind: daily, measures: [{name: yen, agg: sum, field: yen}]}
  - name: invoices_net
    kind: sql
    file: invoices_net.sql
    inputs: [invoices, {contract: credits, days_before: 1, days_after: 2}]

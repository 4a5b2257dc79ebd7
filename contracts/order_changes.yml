name: order_changes
version: 1
description: The inserts, updates and deletes of a Postgres table, as Debezium sends them.
owners: {producer: shop-team, consumer: data-platform}
source:
  name: debezium
  table: order_changes
  payload: message
  where: {message: {not: [null]}} # an empty tombstone follows each delete
  ignore: [ts_ms]
grain:
  description: The latest version of each order that has not been deleted.
  key: [order_id]
time: {event: ordered_at, arrival: loaded_at, zone: Asia/Tokyo}
delivery:
  keep: latest
  sequence: lsn # a restart sends old changes again, so the arrival is not their order
  delete_when: {op: d}
fields:
  - {name: order_id, type: integer, path: after.id, fallback: before.id}
  - {name: ordered_at, type: timestamp, path: after.ordered_at}
  - {name: currency, type: string, path: after.currency, required: true}
  - {name: total, type: decimal, path: after.total, required: true, round: 2}
  - {name: op, type: string, required: true, values: [r, c, u, d]}
  - {name: lsn, type: integer, path: source.lsn}
models:
  - name: mart_orders_daily
    kind: daily
    day: event_date_jst
    by: [currency]
    measures:
      - {name: orders, agg: count}
      - {name: total, agg: sum, field: total}

name: debezium
version: 1
description: Debezium's envelope, in which a delete has its key under before and is followed by an empty tombstone.
source: {name: shop, table: debezium, payload: msg, where: {msg: {not: [null]}}}
grain: {key: [id]}
time: {event: at, arrival: loaded_at, zone: UTC}
delivery: {keep: latest, sequence: lsn, delete_when: {op: d}}
on_violation: {hold_above: 5%}
fields:
  - {name: id, type: integer, path: after.id, fallback: before.id}
  - {name: at, type: timestamp, path: after.at}
  - {name: amount, type: integer, path: after.amount}
  - {name: op, type: string}
  - {name: lsn, type: integer, path: source.lsn}
models:
  - {name: daily, kind: daily, measures: [{name: total, agg: sum, field: amount}]}

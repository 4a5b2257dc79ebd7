# Text columns with awkward names, corrections and deletes, and every other kind of model.
name: orders
version: 1
source: {name: shop, table: orders}
grain: {key: [order]}
time: {event: OrderedAt, arrival: LoadedAt, zone: Asia/Tokyo, recheck: 7d}
delivery: {keep: latest, same_day: true, sequence: seq, delete_when: {op: [削除]}}
fields:
  - {name: order, type: string}
  - {name: seq, type: integer, stored_as: text}
  - {name: OrderedAt, type: timestamp, stored_as: text, zone: Asia/Tokyo}
  - {name: op, type: string, values: [更新, 削除, "it's"]}
  - {name: group, type: string}
  - {name: 金額, type: decimal, stored_as: text, min: 0, required: true}
  - {name: select, type: boolean, stored_as: text}
  - {name: seen, type: timestamp, epoch: milliseconds}
on_violation: {hold_above: 90%}
models:
  - name: orders_daily
    kind: daily
    day: order_day
    by: [group]
    lookback: 3d
    measures:
      - {name: 合計, agg: sum, field: 金額}
      - {name: Kinds, agg: count_distinct, field: op}
      - {name: from, agg: min, field: OrderedAt}
  - {name: orders_batch, kind: batch, consumers: [orders_current]}
  - {name: orders_current, kind: current, from: orders_batch}

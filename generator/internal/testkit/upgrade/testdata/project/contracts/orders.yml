# Text columns, corrections and deletes, a batch, and relations with names of their own.
name: orders
version: 1
source: {name: shop, table: orders, schema: raw_shop, database: warehouse}
grain: {key: [order]}
time: {event: OrderedAt, arrival: LoadedAt, zone: Asia/Tokyo, recheck: 7d}
delivery: {keep: latest, sequence: seq, delete_when: {op: [削除]}}
fields:
  - {name: order, type: string}
  - {name: seq, type: integer, stored_as: text}
  - {name: OrderedAt, type: timestamp, stored_as: text, zone: Asia/Tokyo}
  - {name: op, type: string, values: [更新, 削除]}
  - {name: group, type: string}
  - {name: total, type: decimal, stored_as: text, min: 0, required: true}
  - {name: seen, type: timestamp, epoch: milliseconds}
on_violation: {hold_above: 40%}
models:
  - name: orders_daily
    kind: daily
    day: order_day
    by: [group]
    lookback: 20d
    measures:
      - {name: total, agg: sum, field: total}
      - {name: kinds, agg: count_distinct, field: op}
      - {name: first_at, agg: min, field: OrderedAt}
  - {name: orders_batch, kind: batch, consumers: [orders_current]}
  - {name: orders_current, kind: current, from: orders_batch}
relations:
  intake: {name: orders_rows, folder: models/shop, config: {tags: [shop]}}
  ledger: {name: orders_counts, folder: models/shop, config: {tags: [shop]}}
  staging: {name: orders_clean, folder: models/shop, config: {tags: [shop]}}
  published: {name: orders_public, folder: models/shop, config: {tags: [shop]}}
  quarantine: {name: orders_rejected, folder: models/shop, config: {tags: [shop]}}
  audit: {name: orders_by_arrival, folder: models/shop, config: {tags: [shop]}}
  days: {name: orders_day_states, folder: models/shop, config: {tags: [shop]}}

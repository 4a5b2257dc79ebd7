name: sales
version: 1
source: {name: till, table: sales}
grain: {key: sale_id}
time: {event: sold_at, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: sale_id, type: string}
  - {name: sold_at, type: timestamp}
  - {name: yen, type: integer}
models:
  - name: sales_daily
    kind: daily
    measures:
      - {name: total_yen, agg: sum, field: yen}

name: sales
version: 1
description: Revenue in dollars at each day's exchange rate, with the average order value.
source: {name: shop, table: order_lines}
grain: {key: [order_id, line]}
time: {event: ordered_at, arrival: loaded_at, zone: UTC}
fields:
  - {name: order_id, type: string}
  - {name: line, type: integer}
  - {name: ordered_at, type: timestamp}
  - {name: quantity, type: integer, required: true}
  - {name: price, type: decimal, required: true}
  - {name: currency, type: string, required: true}
lookups:
  - name: exchange
    ref: exchange_rates
    match: {currency: currency, _day: rate_date}
    fields: [{name: usd_rate, type: decimal}]
computed:
  - {name: usd, expr: "round(quantity * price * usd_rate, 2)"}
models:
  - name: revenue_daily
    kind: daily
    where: quantity > 0
    measures:
      - {name: revenue, agg: sum, field: usd}
      - {name: orders, agg: count_distinct, field: order_id}
      - {name: average_order, expr: "round(revenue / orders, 2)"}

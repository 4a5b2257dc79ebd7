name: c
version: 1
description: Rows that arrive by date, and take the rate of their day.
source: {name: shop, table: events, where: {channel: {not: [test]}}}
grain: {key: [id]}
time: {event: on_day, arrival: {column: loaded_on, type: date}, zone: UTC, final_after: 3d}
fields:
  - {name: id, type: string}
  - {name: on_day, type: date}
  - {name: channel, type: string}
  - {name: amount, type: integer, min: 0, max: 1000}
lookups: [{name: rate, ref: rates, match: {_day: rate_on}, fields: [{name: rate, type: decimal}]}]
models:
  - {name: monthly, kind: daily, period: month, measures: [{name: rates, agg: sum, field: rate}]}

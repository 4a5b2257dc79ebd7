# A table with no arrival. The scenario of invoices plays it.
name: credits
version: 1
source: {name: billing, table: credits}
grain: {key: [id]}
time: {event: credited_on, zone: Asia/Tokyo, recheck: all}
fields:
  - {name: id, type: string}
  - {name: invoice_id, type: string}
  - {name: credited_on, type: date}
  - {name: yen, type: integer, required: true}
models:
  - {name: credits_daily, kind: daily, measures: [{name: yen, agg: sum, field: yen}]}

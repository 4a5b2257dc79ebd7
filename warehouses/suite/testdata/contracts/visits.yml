# A table with no load time, totalled by month and by a value that is looked up as of the event.
name: visits
version: 1
source: {name: clinic, table: visits}
grain: {key: [id]}
time: {event: seen_at, zone: Asia/Tokyo, recheck: all}
fields:
  - {name: id, type: integer}
  - {name: seen_at, type: timestamp}
  - {name: fee, type: integer}
  - {name: room, type: string}
computed:
  - {name: room_code, expr: upper(room)}
lookups:
  - {name: ward, ref: wards, match: {room_code: Code}, valid: {from: from, to: until}, fields: [{name: ward, type: string, column: 名前}]}
models:
  - name: visits_monthly
    kind: daily
    period: month
    by: [ward]
    measures: [{name: fees, agg: sum, field: fee}, {name: visits, agg: count}, {name: mean, expr: fees / visits}]

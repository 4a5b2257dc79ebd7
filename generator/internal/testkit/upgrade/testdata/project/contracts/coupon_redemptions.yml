# The simplest kind of contract, for the manual's hand-written model by day.
name: coupon_redemptions
version: 1
source: {name: app, table: coupon_redemptions}
grain: {key: [event_id]}
time: {event: event_ts, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: event_id, type: string}
  - {name: event_ts, type: timestamp}
  - {name: member_id, type: string}
  - {name: discount_yen, type: integer, min: 0}
reconcile:
  against: {source: finance, table: coupon_totals, model: coupons_daily, day: booked_on, measures: {yen: booked_yen}, tolerance: 1%}
models:
  - {name: coupons_daily, kind: daily, measures: [{name: yen, agg: sum, field: discount_yen}]}
  - {name: coupons_by_member, kind: daily, by: [member_id], measures: [{name: yen, agg: sum, field: discount_yen}]}
  - {name: coupons_to_date, kind: running, measures: [{name: members, agg: count_distinct, field: member_id}]}

name: coupon_redemptions
version: 1
description: Coupons redeemed in the shop app.
owners: {producer: app-team, consumer: data-platform}
source: {name: app, table: coupon_redemptions}
grain:
  description: One row per redemption.
  key: [event_id]
time:
  event: event_ts
  arrival: loaded_at
  zone: Asia/Tokyo
  safety: 10m
  final_after: 14d
delivery: {guarantee: at_least_once, keep: first, redelivery_within: 1d}
fields:
  - {name: event_id, type: string, required: true}
  - {name: event_ts, type: timestamp, required: true}
  - {name: member_id, type: string}
  - {name: campaign_id, type: string}
  - {name: discount_yen, type: integer, required: true, min: 0, unit: JPY with tax}
models:
  - name: mart_campaign_daily
    kind: daily
    day: event_date_jst
    by: [campaign_id]
    measures:
      - {name: redemptions, agg: count}
      - {name: discount_yen, agg: sum, field: discount_yen}

format: 1
contract: purchases
description: Half of the events are broken, so publication holds.
rows:
  - publish_time: 2026-05-01 10:10
    data: {event_id: e1, event_time: "2026-05-01T10:00:00+09:00", event_type: purchase, order_id: o1, amount_jpy: 1200}
  - publish_time: 2026-05-01 10:10
    data: {event_id: e2, event_time: "2026-05-01T10:00:00+09:00", event_type: purchase, order_id: o2, amount_jpy: "800"}
  - publish_time: 2026-05-01 10:10
    data: {event_id: e3, event_time: "2026/05/01 10:07", event_type: purchase, order_id: o3, amount_jpy: 500}
  - publish_time: 2026-05-01 10:10
    data: {event_id: e1, event_time: "2026-05-01T10:00:00+09:00", event_type: purchase, order_id: o1, amount_jpy: 1200}
  - publish_time: 2026-05-01 10:10
    data: {event_id: e4, event_time: "2026-05-01T10:00:00+09:00", event_type: cancel, order_id: o4, amount_jpy: 300}
  - publish_time: 2026-05-01 10:10
    data: {event_id: e5, event_time: "2026-05-01T10:00:00+09:00", event_type: purchase, order_id: o5, amount_jpy: 1200}
runs:
  - at: 2026-05-02 02:00
    expect:
      models:
        daily: []
        stg_purchases: [{event_id: e1, amount_jpy: 1200}, {event_id: e5, amount_jpy: 1200}]
      audit: {input: 6, accepted: 2, quarantined: 3, duplicates: 1}
      reasons: ["type:amount_jpy", "format:event_time", "enum:event_type"]
      hold: 2026-05-01
      fires: {purchases_hold: [2026-05-01, "50", "type:amount_jpy", checkout-team]}

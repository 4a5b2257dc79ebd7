format: 1
contract: purchases
description: The producer starts to send a row for each line, and the doubled total is never published.
rows:
  - publish_time: 2026-05-01 10:10
    data: {event_id: e10, event_time: "2026-05-01T10:00:00+09:00", event_type: purchase, order_id: o10, amount_jpy: 1200, line_no: 1}
  - publish_time: 2026-05-01 10:10
    data: {event_id: e11, event_time: "2026-05-01T10:00:00+09:00", event_type: purchase, order_id: o10, amount_jpy: 1200, line_no: 2}
  - publish_time: 2026-05-01 10:10
    data: {event_id: e12, event_time: "2026-05-01T10:00:00+09:00", event_type: purchase, order_id: o11, amount_jpy: 500, line_no: 1}
runs:
  - at: 2026-05-02 02:00
    expect:
      models:
        daily: []
      hold: 2026-05-01
      fires: {purchases_grain: o10, purchases_unknown_fields: line_no}
  - at: 2026-05-03 02:00
    expect:
      models:
        daily: []
      hold: 2026-05-01

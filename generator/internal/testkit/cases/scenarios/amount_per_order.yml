format: 1
contract: purchase_lines
description: An order's total counts once, however many lines repeat it.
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
        daily:
          - {event_date: 2026-05-01, amount: 1700}
      hold: none
      passes: [purchase_lines_grain, purchase_lines_unknown_fields]

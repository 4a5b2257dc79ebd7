format: 1
contract: corrected_lines
description: The line that had the order's total is deleted. A lookback must not defer the day that inherits it.
rows:
  - {id: a, order_id: o1, event_ts: 2026-05-04 09:00, amount: 5, loaded_at: 2026-05-04 09:00}
  - {id: b, order_id: o1, event_ts: 2026-05-01 09:00, amount: 5, loaded_at: 2026-05-04 10:00}
  - {id: a, op: delete, loaded_at: 2026-05-05 09:00}
runs:
  - 2026-05-05 02:00
  - at: 2026-05-06 02:00
    vars: {tidemark_lookback_days: 1}
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 5}

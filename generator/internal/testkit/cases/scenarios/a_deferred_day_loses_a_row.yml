format: 1
contract: corrected
description: A day that lost a row is recomputed, though the row that it gained is late.
rows:
  - {id: a, event_ts: 2026-05-03 09:00, amount: 1, loaded_at: 2026-05-04 09:00}
  - {id: b, event_ts: 2026-05-03 10:00, amount: 2, loaded_at: 2026-05-06 09:00}
  - {id: a, op: delete, loaded_at: 2026-05-06 10:00}
runs:
  - 2026-05-05 02:00
  - at: 2026-05-07 02:00
    vars: {tidemark_lookback_days: 1}
    expect:
      models:
        daily:
          - {event_date: 2026-05-03, amount: 2}

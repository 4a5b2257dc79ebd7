format: 1
contract: plain
description: A row counts on its own day, however late it is.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-05 09:00, amount: 2, loaded_at: 2026-05-05 09:01}
  - {id: c, event_ts: 2026-05-01 23:00, amount: 4, loaded_at: 2026-05-07 12:00}
  - {id: d, event_ts: 2025-12-08 12:00, amount: 8, loaded_at: 2026-05-07 12:05}
runs:
  - 2026-05-02 02:00
  - 2026-05-06 02:00
  - at: 2026-05-08 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 5}
          - {event_date: 2026-05-05, amount: 2}
          - {event_date: 2025-12-08, amount: 8}
      recomputed: {daily: [2025-12-08, 2026-05-01]}
      fires: {plain_final_days: 2025-12-08}

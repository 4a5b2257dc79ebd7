format: 1
contract: plain
description: One row takes the place of another, and the reread stops after each model in turn.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 10:01, _erased: 2026-05-03 12:00}
  - {id: b, event_ts: 2026-05-01 12:00, amount: 2, loaded_at: 2026-05-01 12:01}
  - {id: c, event_ts: 2026-05-01 11:00, amount: 4, loaded_at: 2026-05-01 11:01, _readable: 2026-05-03 12:00}
runs:
  - at: 2026-05-03 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 3}
  - at: 2026-05-04 02:00
    vars: {tidemark_reread_days: 5}
    fail: [plain_ledger]
  - at: 2026-05-04 03:00
    fail: [daily_partials]
  - at: 2026-05-04 04:00
    fail: [daily]
  - at: 2026-05-05 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 6}

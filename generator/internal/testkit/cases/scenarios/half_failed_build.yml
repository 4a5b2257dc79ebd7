format: 1
contract: plain
description: The build stops at each model in turn while rows arrive.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-01 11:00, amount: 2, loaded_at: 2026-05-02 10:00}
  - {id: c, event_ts: 2026-05-01 11:00, amount: 4, loaded_at: 2026-05-03 10:00}
  - {id: d, event_ts: 2026-05-01 11:00, amount: 8, loaded_at: 2026-05-04 10:00}
  - {id: e, event_ts: 2026-05-01 11:00, amount: 16, loaded_at: 2026-05-05 10:00}
  - {id: f, event_ts: 2026-05-01 11:00, amount: 32, loaded_at: 2026-05-06 10:00}
  - {id: g, event_ts: 2026-05-01 11:00, amount: 64, loaded_at: 2026-05-07 10:00}
runs:
  - 2026-05-02 02:00
  - at: 2026-05-03 02:00
    fail: [plain_intake]
  - at: 2026-05-04 02:00
    fail: [plain_ledger]
  - at: 2026-05-05 02:00
    fail: [daily_partials]
  - at: 2026-05-06 02:00
    fail: [daily]
  - at: 2026-05-07 02:00
    fail_hooks: [daily]
  - at: 2026-05-08 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 127}
      audit: {input: 7, accepted: 7, quarantined: 0, duplicates: 0}

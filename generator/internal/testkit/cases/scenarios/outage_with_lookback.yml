format: 1
contract: lookback
description: A week without runs makes no row late.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-02 10:00, amount: 2, loaded_at: 2026-05-02 10:01}
  - {id: c, event_ts: 2026-05-03 10:00, amount: 4, loaded_at: 2026-05-03 10:01}
  - {id: d, event_ts: 2026-05-08 10:00, amount: 8, loaded_at: 2026-05-08 10:01}
runs:
  - 2026-05-02 02:00
  - at: 2026-05-09 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 1}
          - {event_date: 2026-05-02, amount: 2}
          - {event_date: 2026-05-03, amount: 4}
          - {event_date: 2026-05-08, amount: 8}
      stale: {daily: []}

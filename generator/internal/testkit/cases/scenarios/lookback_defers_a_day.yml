format: 1
contract: lookback
description: A day waits in the open until a wider lookback recomputes it.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-01 11:00, amount: 2, loaded_at: 2026-05-20 09:00}
  - {id: c, event_ts: 2026-05-18 11:00, amount: 4, loaded_at: 2026-05-20 09:00}
runs:
  - at: 2026-05-02 02:00
    expect:
      final: {daily: []}
  - at: 2026-05-17 02:00
    expect:
      final: {daily: [2026-05-01]}
      recomputed: {daily: []}
  - at: 2026-05-21 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 1}
          - {event_date: 2026-05-18, amount: 4}
      stale: {daily: [2026-05-01]}
      final: {daily: []}
      fires: {lookback_stale_days: 2026-05-01}
  - at: 2026-05-22 02:00
    vars: {tidemark_lookback_days: 30}
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 3}
          - {event_date: 2026-05-18, amount: 4}
      stale: {daily: []}
      final: {daily: [2026-05-01]}

format: 1
contract: sequenced
description: Erasing a late row brings back its key's other version, and no lookback defers that.
rows:
  - {id: a, event_ts: 2026-05-01 09:00, seq: 1, amount: 1, loaded_at: 2026-05-03 09:00}
  - {id: a, event_ts: 2026-05-01 09:00, seq: 2, amount: 2, loaded_at: 2026-05-03 09:01, _erased: 2026-05-03 11:00}
runs:
  - at: 2026-05-03 10:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 2}
  - {at: 2026-05-03 12:00, vars: {tidemark_reread_days: 1}, fail: daily}
  - at: 2026-05-03 13:00
    vars: {tidemark_lookback_days: 1}
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 1}

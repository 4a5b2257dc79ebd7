format: 1
contract: expiring
description: A day grows after the source has forgotten it, and nothing drops its history.
rows:
  - {id: a, event_ts: 2026-01-01 10:00, amount: 1, loaded_at: 2026-01-01 10:01}
  - {id: b, event_ts: 2026-01-01 11:00, amount: 2, loaded_at: 2026-05-31 11:00}
runs:
  - at: 2026-01-02 02:00
    every: 50d
    until: 2026-04-12 02:00
  - at: 2026-06-01 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-01-01, amount: 3}
  - at: 2026-06-02 02:00
    vars: {tidemark_reread_days: 200}
    expect:
      models:
        daily:
          - {event_date: 2026-01-01, amount: 3}
  - at: 2026-06-03 02:00
    full_refresh: true
    expect:
      refused: tidemark_allow_history_loss
      models:
        daily:
          - {event_date: 2026-01-01, amount: 3}
  - at: 2026-06-04 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-01-01, amount: 3}
  - at: 2026-06-05 02:00
    full_refresh: true
    vars: {tidemark_allow_history_loss: true}
    expect:
      models:
        daily:
          - {event_date: 2026-01-01, amount: 2}

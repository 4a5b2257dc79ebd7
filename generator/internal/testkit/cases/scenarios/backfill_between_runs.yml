format: 1
contract: plain
description: A backfill skips no unread row.
rows:
  - {id: a, event_ts: 2026-04-01 10:00, amount: 1, loaded_at: 2026-04-01 10:01}
  - {id: b, event_ts: 2026-05-01 09:30, amount: 2, loaded_at: 2026-05-01 09:31}
  - {id: c, event_ts: 2026-04-01 11:00, amount: 4, loaded_at: 2026-05-01 10:15}
  - {id: d, event_ts: 2026-05-01 10:05, amount: 8, loaded_at: 2026-05-01 10:06}
runs:
  - 2026-05-01 10:00
  - at: 2026-05-01 10:30
    vars: {tidemark_rebuild_from: 2026-04-01, tidemark_rebuild_to: 2026-04-01}
  - at: 2026-05-01 11:00
    expect:
      models:
        daily:
          - {event_date: 2026-04-01, amount: 5}
          - {event_date: 2026-05-01, amount: 10}

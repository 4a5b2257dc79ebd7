format: 1
contract: plain
description: Reconciliation notices an erasure, and a reread carries it out.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-01 11:00, amount: 2, loaded_at: 2026-05-01 11:01, _erased: 2026-05-03 12:00}
runs:
  - at: 2026-05-03 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 3}
  - at: 2026-05-04 02:00
    expect:
      fires: {daily_reconciliation: [2026-05-01, tidemark_reread_days]}
  - at: 2026-05-04 03:00
    vars: {tidemark_reread_days: 3}
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 1}
        stg_plain: [{id: a}]
        plain_quarantine: []
      audit: {input: 1, accepted: 1, quarantined: 0, duplicates: 0}
      passes: [daily_reconciliation]

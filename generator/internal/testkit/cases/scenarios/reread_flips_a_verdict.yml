format: 1
contract: recheck
description: An earlier copy turns up, so the accepted one becomes the duplicate.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 23:00, _readable: 2026-05-04 00:00}
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-02 01:00}
runs:
  - at: 2026-05-02 02:00
    every: 1d
    until: 2026-05-03 02:00
    expect:
      audit: {input: 1, accepted: 1, quarantined: 0, duplicates: 0}
  - 2026-05-04 02:00
  - at: 2026-05-05 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 1}
        recheck_audit:
          - {arrival_date: 2026-05-01, accepted_rows: 1, duplicate_rows: 0}
          - {arrival_date: 2026-05-02, accepted_rows: 0, duplicate_rows: 1}
      audit: {input: 2, accepted: 1, quarantined: 0, duplicates: 1}

format: 1
contract: plain
description: Only the key makes a duplicate.
rows:
  - {id: e1, event_ts: 2026-05-01 10:00, amount: 1200, member: m1, loaded_at: 2026-05-01 10:01}
  - {id: e1, event_ts: 2026-05-01 10:00, amount: 1200, member: m1, loaded_at: 2026-05-01 10:01}
  - {id: e2, event_ts: 2026-05-01 10:00, amount: 1200, member: m1, loaded_at: 2026-05-01 10:01}
runs:
  - at: 2026-05-02 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 2400}
      audit: {input: 3, accepted: 2, quarantined: 0, duplicates: 1}

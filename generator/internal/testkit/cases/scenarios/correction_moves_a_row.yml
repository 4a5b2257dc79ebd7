format: 1
contract: corrected
description: A correction recomputes the day that it leaves, and a broken one changes nothing.
rows:
  - {id: a, event_ts: 2026-05-01 23:50, amount: 1, loaded_at: 2026-05-01 23:51}
  - {id: b, event_ts: 2026-05-01 12:00, amount: 2, loaded_at: 2026-05-01 12:01}
  - {id: a, event_ts: 2026-05-02 00:10, amount: 1, loaded_at: 2026-05-04 09:00}
  - {id: b, event_ts: 2026-05-01 12:00, amount: x, loaded_at: 2026-05-04 09:05}
runs:
  - at: 2026-05-02 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 3}
  - at: 2026-05-05 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 2}
          - {event_date: 2026-05-02, amount: 1}
      audit: {input: 4, accepted: 2, quarantined: 1, duplicates: 1}

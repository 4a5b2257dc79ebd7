format: 1
contract: same_day
description: A correction or a delete reaches its key on its own day, however old. A key on two days counts twice, and is reported.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-02 10:00, amount: 2, loaded_at: 2026-05-02 10:01}
  - {id: c, event_ts: 2026-05-05 10:00, amount: 4, loaded_at: 2026-05-05 10:01}
  - {id: a, event_ts: 2026-05-01 23:59, amount: 8, loaded_at: 2026-05-05 11:00}
  - {id: c, event_ts: 2026-05-05 10:00, amount: 16, loaded_at: 2026-05-08 09:00}
  - {id: b, event_ts: 2026-05-02 00:00, op: delete, loaded_at: 2026-05-09 09:00}
  - {id: a, op: delete, loaded_at: 2026-05-09 09:00}
  - {id: c, event_ts: 2026-05-06 00:00, amount: 32, loaded_at: 2026-05-09 09:00}
runs:
  - at: 2026-05-07 02:00
  - at: 2026-05-09 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 8}
          - {event_date: 2026-05-02, amount: 2}
          - {event_date: 2026-05-05, amount: 16}
      passes: [same_day_repeats]
  - at: 2026-05-10 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 8}
          - {event_date: 2026-05-05, amount: 16}
          - {event_date: 2026-05-06, amount: 32}
      audit: {input: 8, accepted: 4, quarantined: 1, duplicates: 3}
      fires: [same_day_repeats]

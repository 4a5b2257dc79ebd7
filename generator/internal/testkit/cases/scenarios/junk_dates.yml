format: 1
contract: plain
description: A default date gets no partition.
rows:
  - {id: a, event_ts: 1970-01-01 09:00, amount: 1, loaded_at: 2026-05-01 10:00}
  - {id: b, event_ts: 0001-01-02 00:00Z, amount: 2, loaded_at: 2026-05-01 10:00}
  - {id: c, event_ts: 2026-05-01 10:00, amount: 4, loaded_at: 2026-05-01 10:01}
runs:
  - at: 2026-05-02 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 4}
      audit: {input: 3, accepted: 1, quarantined: 2, duplicates: 0}

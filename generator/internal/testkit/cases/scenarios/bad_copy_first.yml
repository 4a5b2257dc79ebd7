format: 1
contract: texts
description: A quarantined copy does not use up its key.
rows:
  - {id: a, event_ts: "2026-05-01T10:00:00+09:00", amount: x, loaded_at: 2026-05-01 10:01}
  - {id: a, event_ts: "2026-05-01T10:00:00+09:00", amount: 4, loaded_at: 2026-05-02 10:01}
runs:
  - 2026-05-02 02:00
  - at: 2026-05-03 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 4}
      audit: {input: 2, accepted: 1, quarantined: 1, duplicates: 0}

format: 1
contract: plain
description: The first runs find nothing, and then nothing valid.
rows:
  - {event_ts: 2026-05-01 09:00, amount: 1, loaded_at: 2026-05-01 09:01}
  - {id: a, event_ts: 2026-05-02 10:00, amount: 2, loaded_at: 2026-05-02 10:01}
  - {id: b, event_ts: 2026-05-02 11:00, amount: 4, loaded_at: 2026-05-02 11:01}
runs:
  - at: 2026-05-01 02:00
    expect:
      models:
        daily: []
  - at: 2026-05-02 02:00
    expect:
      models:
        daily: []
  - at: 2026-05-03 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-02, amount: 6}
      audit: {input: 3, accepted: 2, quarantined: 1, duplicates: 0}
  - at: 2026-05-04 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-02, amount: 6}
      audit: {input: 3, accepted: 2, quarantined: 1, duplicates: 0}
      recomputed: {daily: []}

format: 1
contract: corrected
description: A day whose last row is deleted loses its total, once.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-02 10:00, amount: 2, loaded_at: 2026-05-02 10:01}
  - {id: a, op: delete, loaded_at: 2026-05-03 09:00}
runs:
  - at: 2026-05-03 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 1}
          - {event_date: 2026-05-02, amount: 2}
  - at: 2026-05-04 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-02, amount: 2}
      audit: {input: 3, accepted: 2, quarantined: 0, duplicates: 1}
  - at: 2026-05-05 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-02, amount: 2}
      recomputed: {daily: []}

format: 1
contract: members
description: A late row changes distinct counts and every later running total.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, member: u1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-02 10:00, amount: 2, member: u1, loaded_at: 2026-05-02 10:01}
  - {id: c, event_ts: 2026-05-01 11:00, amount: 4, member: u1, loaded_at: 2026-05-03 09:00}
  - {id: d, event_ts: 2026-05-02 11:00, amount: 8, member: u2, loaded_at: 2026-05-02 11:01}
runs:
  - 2026-05-03 02:00
  - at: 2026-05-04 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, members: 1}
          - {event_date: 2026-05-02, members: 2}
        to_date:
          - {event_date: 2026-05-01, amount: 5}
          - {event_date: 2026-05-02, amount: 15}
      recomputed: {daily: [2026-05-01], to_date: [2026-05-01, 2026-05-02]}

format: 1
contract: order_lines
description: The parts of a key do not run together, and a null group is one group.
rows:
  - {event_ts: 2026-05-01 10:00, amount: 1, line: 1, loaded_at: 2026-05-01 10:01}
  - {event_ts: 2026-05-01 10:00, amount: 2, line: 1, loaded_at: 2026-05-01 10:01}
  - {event_ts: 2026-05-01 10:00, amount: 4, order_id: 7, line: 12, loaded_at: 2026-05-01 10:01}
  - {event_ts: 2026-05-01 10:00, amount: 8, order_id: 71, line: 2, loaded_at: 2026-05-01 10:01}
  - {event_ts: 2026-05-01 10:00, amount: 4, order_id: 7, line: 12, loaded_at: 2026-05-02 10:01}
runs:
  - 2026-05-02 02:00
  - at: 2026-05-03 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, member: null, amount: 12}
      audit: {input: 5, accepted: 2, quarantined: 2, duplicates: 1}

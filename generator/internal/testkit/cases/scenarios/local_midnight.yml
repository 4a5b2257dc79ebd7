format: 1
contract: plain
description: A day runs from midnight to midnight in the zone of the contract.
rows:
  - {id: a, event_ts: 2026-04-30 14:59:59Z, amount: 1, loaded_at: 2026-04-30 15:00:59Z}
  - {id: b, event_ts: 2026-04-30 15:00Z, amount: 2, loaded_at: 2026-04-30 15:01Z}
  - {id: c, event_ts: 2026-05-01 14:59:59.999999Z, amount: 4, loaded_at: 2026-05-01 15:00:59.999999Z}
  - {id: d, event_ts: 2026-05-01 15:00Z, amount: 8, loaded_at: 2026-05-01 15:01Z}
runs:
  - 2026-05-01 02:00
  - at: 2026-05-02 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-04-30, amount: 1}
          - {event_date: 2026-05-01, amount: 6}
          - {event_date: 2026-05-02, amount: 8}

format: 1
contract: new_york
description: The day on which clocks go back is one day.
rows:
  - {id: a, event_ts: 2026-11-01 04:00Z, amount: 1, loaded_at: 2026-11-01 04:01Z}
  - {id: b, event_ts: 2026-11-01 05:30Z, amount: 2, loaded_at: 2026-11-01 05:31Z}
  - {id: c, event_ts: 2026-11-01 06:30Z, amount: 4, loaded_at: 2026-11-01 06:31Z}
  - {id: d, event_ts: 2026-11-02 04:30Z, amount: 8, loaded_at: 2026-11-02 04:31Z}
runs:
  - 2026-11-01 02:00
  - at: 2026-11-02 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-11-01, amount: 15}

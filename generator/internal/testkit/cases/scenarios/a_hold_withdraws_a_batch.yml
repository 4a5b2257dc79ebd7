format: 1
contract: held_batches
description: A date goes bad after its first rows were offered, and before the consumer took them.
rows:
  - {id: a, event_ts: 2026-05-01 09:00, amount: 1, loaded_at: 2026-05-01 09:00}
  - {id: b, event_ts: 2026-05-02 09:00, amount: 2, loaded_at: 2026-05-02 09:00}
  - {id: c, event_ts: 2026-05-03 09:00, amount: 4, loaded_at: 2026-05-03 09:00}
  - {id: d, event_ts: 2026-05-03 11:00, amount: -1, loaded_at: 2026-05-03 11:00}
  - {id: e, event_ts: 2026-05-03 13:00, amount: 8, loaded_at: 2026-05-03 13:00}
runs:
  - 2026-05-02 10:00
  - at: 2026-05-03 10:00
    fail: [latest_rows]
    expect:
      models:
        delta: [{id: c}]
  - at: 2026-05-03 12:00
    expect:
      hold: 2026-05-03
      models:
        delta: [{id: b}]
        latest_rows: [{id: a}, {id: b}]
  - at: 2026-05-03 14:00
    expect:
      hold: none
      models:
        delta: [{id: c}, {id: e}]
        latest_rows: [{id: a}, {id: b}, {id: c}, {id: e}]

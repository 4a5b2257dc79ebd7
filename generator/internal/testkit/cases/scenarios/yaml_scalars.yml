format: 1
contract: scalars
description: Allowed values are the text that was typed.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, code: "NO", loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-01 10:00, amount: 1, code: "010", loaded_at: 2026-05-01 10:01}
  - {id: c, event_ts: 2026-05-01 10:00, amount: 1, code: "1.10", loaded_at: 2026-05-01 10:01}
  - {id: d, event_ts: 2026-05-01 10:00, amount: 1, code: "8", loaded_at: 2026-05-01 10:01}
  - {id: e, event_ts: 2026-05-01 10:00, amount: 1, code: "false", loaded_at: 2026-05-01 10:01}
runs:
  - at: 2026-05-02 02:00
    expect:
      models:
        stg_scalars: [{id: a}, {id: b}, {id: c}]
      audit: {input: 5, accepted: 3, quarantined: 2, duplicates: 0}

format: 1
contract: sequenced
description: The field order settles a tie, whatever the order of the rows.
rows:
  - {id: c, event_ts: 2026-05-01 10:00, amount: 16, seq: 1, loaded_at: 2026-05-01 10:01}
  - {id: c, event_ts: 2026-05-01 10:00, amount: 8, seq: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-01 10:00, amount: 4, seq: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-01 10:00, amount: 4, seq: 1, loaded_at: 2026-05-01 10:01}
  - {id: a, event_ts: 2026-05-01 10:00, amount: 2, seq: 2, loaded_at: 2026-05-01 10:01}
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, seq: 1, loaded_at: 2026-05-01 10:01}
runs:
  - at: 2026-05-02 02:00
    expect:
      models:
        stg_sequenced: [{id: a, amount: 2}, {id: b, amount: 4}, {id: c, amount: 16}]
      audit: {input: 6, accepted: 3, quarantined: 0, duplicates: 3}
      fires: [sequenced_differing_copies]

format: 1
contract: new_rule
description: A new rule does not quarantine history.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2026-05-04 10:00, amount: 2, loaded_at: 2026-05-04 10:01}
runs:
  - 2026-05-02 02:00
  - at: 2026-05-05 02:00
    full_refresh: true
    expect:
      audit: {input: 2, accepted: 1, quarantined: 1, duplicates: 0}
      reasons: ["missing:member"]

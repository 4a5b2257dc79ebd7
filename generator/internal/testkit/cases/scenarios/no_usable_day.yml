format: 1
contract: texts
description: Rows without a day do not pile up.
rows:
  - {id: a, event_ts: "2026-05-01T10:00:00+09:00", amount: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, amount: 2, loaded_at: 2026-05-01 11:00}
  - {id: c, event_ts: "05/01/26", amount: 4, loaded_at: 2026-05-01 12:00}
runs:
  - at: 2026-05-02 02:00
    expect:
      audit: {input: 3, accepted: 1, quarantined: 2, duplicates: 0}
  - at: 2026-05-02 03:00
    expect:
      audit: {input: 3, accepted: 1, quarantined: 2, duplicates: 0}
  - at: 2026-05-03 02:00
    expect:
      audit: {input: 3, accepted: 1, quarantined: 2, duplicates: 0}
      reasons: ["missing:event_ts", "format:event_ts"]

format: 1
contract: debezium
description: A delete has no after, so its key is read from before.
rows:
  - {loaded_at: 2026-05-01 11:00, msg: {op: c, before: null, after: {id: 1, at: "2026-05-01T10:00:00Z", amount: 100}, source: {lsn: 1}}}
  - {loaded_at: 2026-05-01 11:00, msg: {op: c, before: null, after: {id: 2, at: "2026-05-01T10:00:00Z", amount: 20}, source: {lsn: 2}}}
  - {loaded_at: 2026-05-02 11:00, msg: {op: d, before: {id: 2}, after: null, source: {lsn: 3}}}
runs:
  - {at: 2026-05-02 02:00, tests: false}
  - at: 2026-05-03 02:00
    expect:
      models: {daily: [{event_date: 2026-05-01, total: 100}]}
      audit: {input: 3, accepted: 2, quarantined: 0, duplicates: 1}
      hold: none

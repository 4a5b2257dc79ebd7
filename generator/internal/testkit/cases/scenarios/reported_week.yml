format: 1
contract: closing
description: Rows that a hold kept back still count for the week of 4 May. A move, a delete and a row after Monday do not.
rows:
  - {id: a, event_ts: 2026-05-04 00:00, amount: 1, loaded_at: 2026-05-05 10:00}
  - {id: b, event_ts: 2026-05-10 23:59, amount: 2, loaded_at: 2026-05-10 23:59}
  - {id: c, event_ts: 2026-05-06 10:00, amount: 4, loaded_at: 2026-05-11 09:00}
  - {id: bad, loaded_at: 2026-05-11 10:00}
  - {id: worse, loaded_at: 2026-05-11 10:00}
  - {id: d, event_ts: 2026-05-07 10:00, amount: 8, loaded_at: 2026-05-11 23:59}
  - {id: a, event_ts: 2026-05-11 00:00, amount: 1, loaded_at: 2026-05-12 00:00}
  - {id: b, op: d, loaded_at: 2026-05-12 00:00}
  - {id: e, event_ts: 2026-05-03 23:59, amount: 16, loaded_at: 2026-05-12 00:00}
runs:
  - at: 2026-05-11 12:00
    tests: false
    expect:
      hold: 2026-05-11
      models: {reported: [{event_date: 2026-05-04, amount: 3}]}
      final: {reported: []}
  - at: 2026-05-13 02:00
    expect:
      hold: none
      models: {reported: [{event_date: 2026-05-04, amount: 15}, {event_date: 2026-05-11, amount: 1}]}
      final: {reported: [2026-05-04]}

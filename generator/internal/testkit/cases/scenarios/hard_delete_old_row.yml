format: 1
contract: synced
description: A row vanishes 19 days after it was loaded, which is beyond the recent dates.
rows:
  - {id: 1, at: 2026-05-01 10:00, amount: 100, loaded_at: 2026-05-01 11:00}
  - {id: 2, at: 2026-05-01 10:00, amount: 20, loaded_at: 2026-05-01 11:00, _erased: 2026-05-20 11:00}
runs:
  - {at: 2026-05-02 02:00, tests: false}
  - at: 2026-05-21 02:00
    expect:
      models: {daily: [{event_date: 2026-05-01, total: 100}]}
      passes: [synced_conservation]

format: 1
contract: carts
description: Three times 19.99 is not quite 59.97 as a float.
columns: {amount: float}
rows:
  - {id: 1, at: 2026-05-01 10:00, amount: 19.99, loaded_at: 2026-05-01 11:00}
  - {id: 2, at: 2026-05-01 10:00, amount: 59.970000000000006, loaded_at: 2026-05-01 11:00}
runs:
  - at: 2026-05-02 02:00
    expect:
      models: {daily: [{event_date: 2026-05-01, total: 79.96}]}
      reasons: []

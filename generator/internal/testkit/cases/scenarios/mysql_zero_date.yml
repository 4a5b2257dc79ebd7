format: 1
contract: mysql_orders
description: An order that was never cancelled counts.
rows:
  - {id: 1, at: 2026-05-01 10:00, amount: 100, cancelled_at: "0000-00-00 00:00:00", loaded_at: 2026-05-01 11:00}
  - {id: 2, at: 2026-05-01 10:00, amount: 20, cancelled_at: "2026-05-01 10:30:00", loaded_at: 2026-05-01 11:00}
runs:
  - at: 2026-05-02 02:00
    expect:
      models: {daily: [{event_date: 2026-05-01, total: 120}]}
      reasons: []
      passes: [mysql_orders_warnings]

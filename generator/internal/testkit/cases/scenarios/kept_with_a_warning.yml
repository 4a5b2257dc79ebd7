format: 1
contract: mysql_orders
description: A value that is out of range stays, one that cannot be read becomes null, and a test reports both.
rows:
  - {id: 1, at: 2026-05-01 10:00, amount: 100, age: "200", loaded_at: 2026-05-01 11:00}
  - {id: 2, at: 2026-05-01 10:00, amount: 20, age: old, loaded_at: 2026-05-01 11:00}
  - {id: 3, amount: 3, age: old, loaded_at: 2026-05-01 11:00}
runs:
  - at: 2026-05-02 02:00
    expect:
      models:
        daily: [{event_date: 2026-05-01, total: 120}]
        stg_mysql_orders: [{id: 1, age: 200}, {id: 2, age: null}]
      reasons: ["missing:at"]
      fires: {mysql_orders_warnings: [2026-05-01, "range:age", "type:age"]}

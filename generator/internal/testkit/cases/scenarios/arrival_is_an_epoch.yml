format: 1
contract: dlt
description: The first run has its cutoff between two loads that are a microsecond apart.
rows:
  - {id: 1, at: 2026-05-01 10:00, amount: 100, _dlt_load_id: "1777633200.123456"}
  - {id: 2, at: 2026-05-01 10:00, amount: 20, _dlt_load_id: "1777633200.123457"}
runs:
  - at: 2026-05-01 11:10:00.123456
    expect:
      models: {daily: [{event_date: 2026-05-01, total: 100}]}
  - at: 2026-05-02 02:00
    expect:
      models: {daily: [{event_date: 2026-05-01, total: 120}]}

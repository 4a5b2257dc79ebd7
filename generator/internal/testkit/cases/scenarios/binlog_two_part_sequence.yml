format: 1
contract: binlog
description: The later file wins although its position is lower, and within a file the higher position wins.
rows:
  - {id: 1, log_file: bin.000007, log_pos: 90000, at: 2026-05-01 10:00, amount: 100, loaded_at: 2026-05-01 11:00}
  - {id: 1, log_file: bin.000008, log_pos: 154, at: 2026-05-01 10:00, amount: 70, loaded_at: 2026-05-02 11:00}
  - {id: 1, log_file: bin.000008, log_pos: 4, at: 2026-05-01 10:00, amount: 90, loaded_at: 2026-05-02 12:00}
runs:
  - {at: 2026-05-02 02:00, tests: false}
  - at: 2026-05-03 02:00
    expect:
      models: {daily: [{event_date: 2026-05-01, total: 70}]}

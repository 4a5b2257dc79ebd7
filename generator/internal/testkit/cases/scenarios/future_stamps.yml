format: 1
contract: plain
description: A time in the future moves nothing.
rows:
  - {id: a, event_ts: 2026-05-01 10:00, amount: 1, loaded_at: 2026-05-01 10:01}
  - {id: b, event_ts: 2031-01-01 00:00, amount: 2, loaded_at: 2026-05-01 11:00}
  - {id: c, event_ts: 2026-05-01 12:00, amount: 4, loaded_at: 2031-01-01 00:00, _readable: 2026-05-01 12:01}
  - {id: d, event_ts: 2026-05-02 10:00, amount: 8, loaded_at: 2026-05-02 10:01}
runs:
  - 2026-05-02 02:00
  - at: 2026-05-03 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, amount: 1}
          - {event_date: 2026-05-02, amount: 8}
      reasons: ["range:event_ts"]
      fires: [plain_arrival_times]

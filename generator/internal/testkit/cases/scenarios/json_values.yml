format: 1
contract: payloads
description: JSON types are strict, and no value fails the run.
rows:
  - {data: {id: a, event_ts: "2026-05-01T10:00:00+09:00", amount: 1}, loaded_at: 2026-05-01 10:01}
  - {data: {id: b, event_ts: "2026-05-01T10:00:00+09:00", amount: "1"}, loaded_at: 2026-05-01 10:01}
  - {data: {id: c, event_ts: "2026-05-01T10:00:00+09:00", amount: 1.5}, loaded_at: 2026-05-01 10:01}
  - {data: {id: d, event_ts: "2026-05-01T10:00:00+09:00", amount: 9223372036854775808}, loaded_at: 2026-05-01 10:01}
  - {data: {id: e, event_ts: "2026-05-01T10:00:00+09:00", amount: true}, loaded_at: 2026-05-01 10:01}
  - {data: {id: f, event_ts: "2026-05-01T10:00:00", amount: 2}, loaded_at: 2026-05-01 10:01}
  - {data: {id: g, event_ts: "2026-05-01T10:00:00.123456789+09:00", amount: 4}, loaded_at: 2026-05-01 10:01}
  - {data: not JSON, loaded_at: 2026-05-01 10:01}
runs:
  - at: 2026-05-02 02:00
    expect:
      models:
        stg_payloads:
          - {id: a, event_ts: 2026-05-01 10:00, amount: 1}
          - {id: g, event_ts: 2026-05-01 10:00:00.123456, amount: 4}
      reasons: ["type:amount", "type:amount", "type:amount", "type:amount", "format:event_ts", "format:data"]

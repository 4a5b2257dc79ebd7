format: 1
contract: accounts
description: A key that a truncate has deleted keeps that end when the source loses its row. One that outlived the truncate vanishes.
rows:
  - {op: c, id: a, lsn: 1, opened_on: 2026-05-01, fee: 1, changed_at: 1777593600000000000, loaded_ns: 1777629600000000000}
  - {op: c, id: b, lsn: 2, opened_on: 2026-05-01, fee: 2, changed_at: 1777593600000000000, loaded_ns: 1777629600000000000, _erased: 2026-05-04 00:00}
  - {op: t, lsn: 5, changed_at: 1777680000000000000, loaded_ns: 1777716000000000000}
  - {op: c, id: c, lsn: 6, opened_on: 2026-05-01, fee: 4, changed_at: 1777680000000000000, loaded_ns: 1777716000000000000, _erased: 2026-05-04 00:00}
runs:
  - {at: 2026-05-03 02:00, tests: false, expect: {models: {fees: [{fee: 4}]}}}
  - at: 2026-05-05 02:00
    vars: {tidemark_reread_days: 9}
    expect:
      models:
        fees: []
        account_versions:
          - {id: a, valid_to: 2026-05-02 00:00}
          - {id: b, valid_to: 2026-05-02 00:00}
          - {id: c, valid_to: 2026-05-05 01:50}

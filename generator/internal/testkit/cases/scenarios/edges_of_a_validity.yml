format: 1
contract: branded
description: A validity includes its start and not its end. Rows with no key or an empty validity are no duplicates.
rows:
  - {id: a, shop: s, event_ts: 2026-05-01 11:59:59.999999, amount: 1, loaded_at: 2026-05-01 15:00}
  - {id: b, shop: s, event_ts: 2026-05-01 12:00, amount: 2, loaded_at: 2026-05-01 15:00}
  - {id: c, shop: s, event_ts: 2026-05-03 12:00, amount: 4, loaded_at: 2026-05-03 15:00}
  - {id: d, event_ts: 2026-05-04 12:00, amount: 8, loaded_at: 2026-05-04 15:00}
lookups:
  crm.shops:
    - {code: s, brand: old, until: 2026-05-01 12:00}
    - {code: s, brand: new, since: 2026-05-01 12:00, until: 2026-05-03 12:00}
    - {code: s, brand: never, since: 2026-05-02 00:00, until: 2026-05-02 00:00}
    - {code: S, brand: other}
    - {brand: nobody}
    - {brand: nobody}
    - {code: "", brand: nobody}
    - {code: "", brand: nobody}
runs:
  - at: 2026-05-05 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, brand: old, total: 2}
          - {event_date: 2026-05-01, brand: new, total: 4}
          - {event_date: 2026-05-03, brand: null, total: 8}
          - {event_date: 2026-05-04, brand: null, total: 16}
        rolling: [{event_date: 2026-05-01, total: 3}, {event_date: 2026-05-03, total: 7}, {event_date: 2026-05-04, total: 12}]
      fires: {branded_owner_unmatched: "2026-05-03"}

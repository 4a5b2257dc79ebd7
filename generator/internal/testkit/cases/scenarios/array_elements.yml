format: 1
contract: segment
description: A path takes one element, and finds nothing past the end of an array or in an object.
rows:
  - msg: {id: 1, at: "2026-05-01T10:00:00Z", properties: {products: [{sku: a}, {sku: b}]}}
    payments: [{amount: 1}, {amount: 100}]
    loaded_at: 2026-05-01 11:00
  - msg: {id: 2, at: "2026-05-01T10:00:00Z", properties: {products: []}}
    payments: [{amount: 2}, {amount: 20}, {amount: 4}]
    loaded_at: 2026-05-01 11:00
  - msg: {id: 3, at: "2026-05-01T10:00:00Z", properties: {products: {"0": {sku: c}}}}
    payments: [{amount: 8}]
    loaded_at: 2026-05-01 11:00
runs:
  - at: 2026-05-02 02:00
    expect:
      models:
        daily:
          - {event_date: 2026-05-01, sku: a, total: 100}
          - {event_date: 2026-05-01, sku: null, total: 20}

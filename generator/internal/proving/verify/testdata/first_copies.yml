name: c
version: 1
description: The first copy is kept, and every figure that goes with that is set.
source: {ref: events, retention: 40d}
grain: {key: [id], unique: [basket]}
time: {event: at_time, arrival: loaded_at, zone: America/New_York, late_within: 2d, max_silence: 20h, final_after: 3d}
delivery: {keep: first, redelivery_within: 1d}
on_violation: {warn_above: 10%, hold_above: 1%, hold_amount: {field: amount, above: 30%}, min_rows: 3, keep_for: 2d}
reconcile: {days: 5d, against: {ref: booked, measures: [total], tolerance: 10%}}
fields:
  - {name: id, type: string}
  - {name: at_time, type: timestamp}
  - {name: basket, type: integer}
  - {name: kind, type: string, values: [sale, refund], on_violation: warn}
  - {name: amount, type: integer, min: 0}
models:
  - {name: daily, kind: daily, lookback: 2d, by: [kind], measures: [{name: total, agg: sum, field: amount}]}

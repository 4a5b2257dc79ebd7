# An epoch in text, and partials of each kind: by a lookup's time, by its day, and up to a limit.
name: readings
version: 1
source: {name: meters, table: readings}
grain: {key: [id]}
time: {event: read_at, arrival: {column: _load_id, epoch: seconds, stored_as: text}, zone: UTC}
fields:
  - {name: id, type: string}
  - {name: read_at, type: timestamp}
  - {name: meter, type: integer}
  - {name: kwh, type: integer}
lookups:
  - {name: tenant, ref: tenancies, match: meter, valid: {from: moved_in, to: moved_out}, fields: [{name: tenant, type: string}]}
  - {name: tariff, ref: tariffs, match: {_day: day}, fields: [{name: unit_price, type: integer}]}
computed:
  - {name: cost, expr: kwh * unit_price}
models:
  - {name: readings_by_tenant, kind: daily, by: [tenant], measures: [{name: kwh, agg: sum, field: kwh}]}
  - {name: readings_cost, kind: daily, measures: [{name: cost, agg: sum, field: cost}]}
  - {name: readings_closed, kind: daily, period: month, as_of: 3d, measures: [{name: kwh, agg: sum, field: kwh}]}
  - {name: readings_to_date, kind: running, period: month, measures: [{name: kwh, agg: sum, field: kwh}]}

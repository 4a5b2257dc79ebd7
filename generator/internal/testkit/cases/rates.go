package cases

import (
	"fmt"
	"maps"
	"path"
)

// Rates is a contract whose fares are converted at the rate of their time.
const Rates = `
name: c
version: 1
source: {name: shop, table: events}
grain: {key: [id]}
time: {event: day, arrival: loaded_at, zone: UTC}
fields: [{name: id, type: string}, {name: day, type: date}, {name: ccy, type: string}, {name: fare, type: integer}]
computed: [{name: paid, expr: fare * rate}]
lookups: [{name: fx, ref: rates, match: {ccy: code}, valid: {from: since, to: until}, fields: [{name: rate, type: integer}]}]
models: [{name: monthly, kind: daily, period: month, as_of: 3d, measures: [{name: total, agg: sum, field: paid}]}]
`

// Fares has a fare of 1,023 in March and one of 10 in April.
const Fares = `
rows:
  - {id: a, day: 2026-03-10, ccy: eur, fare: 1023, loaded_at: 2026-03-10 10:00}
  - {id: b, day: 2026-04-10, ccy: eur, fare: 10, loaded_at: 2026-04-10 10:00}
`

// PrunedRates drops March's rate on 2 May, and is empty on 20 May. The yen's one row is older than all, and stays.
const PrunedRates = Fares + `
lookups:
  rates:
    - {code: eur, rate: 2, since: 2026-03-01, until: 2026-04-01, _erased: 2026-05-02 00:00}
    - {code: eur, rate: 3, since: 2026-04-01, _erased: 2026-05-20 00:00}
    - {code: jpy, rate: 1, _erased: 2026-05-20 00:00}
    - {code: eur, rate: 3, since: 2026-04-01, _readable: 2026-05-21 00:00}
`

// RatesRun spells a run on a day of May, with the totals of March and April. options ends with a comma.
func RatesRun(day int, options string, march, april int) string {
	return fmt.Sprintf("{at: 2026-05-%02d 02:00, tests: false, %s expect: {models: {monthly: [{event_date: 2026-03-01, total: %d}, {event_date: 2026-04-01, total: %d}]}}},",
		day, options, march, april)
}

// RefusedRatesRun spells a run on a day of May that must stop with a text.
func RefusedRatesRun(day int, options, text string) string {
	return fmt.Sprintf("{at: 2026-05-%02d 02:00, tests: false, %s expect: {refused: %q}},", day, options, text)
}

// WithRatesOfFormat2 returns the files of Rates, with a copy of the lookup that is laid out as format 2 had it.
func WithRatesOfFormat2(files map[string]string) map[string]string {
	files = maps.Clone(files)
	for name := range files {
		if path.Base(name) == "c_fx_lookup.sql" {
			files[name] = `{{ config(materialized='table', file_format='parquet') }}
select {{ 'cast(null as boolean) as _layout_0123456789ab,' if target.type == 'postgres' else '' }}
    code as _match_1, since as _valid_from, until as _valid_to, rate, {{ tidemark_cast('0', 'integer') }} as _hash_fx
from {{ ref('rates') }}`
		}
	}
	return files
}

//go:build cgo

package verify_test

import "testing"

// TestUnusualSources tries what no derived scenario does, because not every
// warehouse can hold it or reads it alike.
func TestUnusualSources(t *testing.T) {
	const head = `
name: c
version: 1
grain: {key: [id]}
time: {event: at_time, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: string}
  - {name: at_time, type: timestamp}
  - {name: n, type: integer}
  - {name: d, type: decimal}
  - {name: x, type: float}
models: [{name: daily, kind: daily, measures: [{name: n, agg: sum, field: n}, {name: d, agg: avg, field: d}]}]
`
	for name, test := range map[string]struct{ source, scenario string }{
		"columns of other types": {"source: {ref: events}", `
columns: {n: decimal, d: float, x: integer, at_time: datetime, loaded_at: datetime}
rows:
  - {id: a, at_time: 2026-05-01 15:00, n: 2.0, d: 0.1, x: 3, loaded_at: 2026-05-01 15:01}
  - {id: b, at_time: 2026-05-01 14:59, n: 2.5, d: 1e-10, loaded_at: 2026-05-01 14:59}
  - {id: c, at_time: 2026-05-01 14:59, n: 9223372036854775808, d: 1e18, loaded_at: 2026-05-01 15:00}
  - {id: d, at_time: 2026-05-01 14:59, d: NaN, loaded_at: 2026-05-01 15:00}
  - {id: e, at_time: 2026-05-01 14:59, loaded_at: 1899-12-31 00:00}
runs:
  - 2026-05-02 00:10
  - at: 2026-05-02 02:00
    expect:
      models: {daily: [{event_date: 2026-05-02, n: 2, d: 0.1}]}
      reasons: ["type:d,type:n", "type:d,type:n", "type:d"]
      fires: [c_arrival_times]
`},
		"other spellings of JSON": {"source: {ref: events, payload: data}", `
rows:
  - {loaded_at: 2026-05-01 10:00, data: " {\n \"id\" : \"a\",\t\"at_time\": \"2026-05-01T00:00:00Z\", \"n\": 1 }\n"}
  - {loaded_at: 2026-05-01 10:01, data: '{"i\u0064":"\u0061","at_time":"2026-05-01T00:00:00Z","n":1}'}
  - {loaded_at: 2026-05-01 10:00, data: '{"id":"\ud83d\ude00","at_time":"2026-05-01T00:00:00Z","n":2,"n":4}'}
  - {loaded_at: 2026-05-01 10:00, data: '{"id":"NaN,}\\u0000","at_time":"2026-05-01T00:00:00Z","n":8,"other":{"d":"x"}}'}
  - {loaded_at: 2026-05-01 10:00, data: '{"id":"b","at_time":"2026-05-01T00:00:00Z","N":16,"d":0.100000000000000000001}'}
  - {loaded_at: 2026-05-01 10:00, data: '{"id":"\u0000","at_time":"2026-05-01T00:00:00Z"}'}
  - {loaded_at: 2026-05-01 10:00, data: '{"id":"c","at_time":"2026-05-01T00:00:00Z","x":-inf}'}
  - {loaded_at: 2026-05-01 10:00, data: '{"id":"d","at_time":"2026-05-01T00:00:00Z","other":[1, ]}'}
  - {loaded_at: 2026-05-01 10:00, data: '{"id":"e","at_time":"2026-05-01T00:00:00Z","n":01}'}
runs:
  - at: 2026-05-02 02:00
    expect:
      models: {daily: [{n: 11}]}
      reasons: ["type:d", "format:data", "format:data", "format:data", "format:data"]
`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := parseContract(t, head+test.source)
			exact(t, c, parseScenario(t, c, test.scenario), opener(generated(t, c)))
		})
	}
}

// TestASourceModelThatLags builds the model that a contract reads less often than the contract.
func TestASourceModelThatLags(t *testing.T) {
	const head = `
name: c
version: 1
grain: {key: [id]}
time: {event: at_time, arrival: loaded_at, zone: Asia/Tokyo}
fields: [{name: id, type: string}, {name: at_time, type: timestamp}, {name: n, type: integer}]
models: [{name: daily, kind: daily, measures: [{name: n, agg: sum, field: n}]}]
`
	const lagging = `
rows:
  - {id: a, at_time: 2026-01-01 09:00, n: 1, loaded_at: 2026-05-01 10:00, _readable: 2026-05-03 01:00}
  - {id: b, at_time: 2026-01-01 09:00, n: 2, loaded_at: 2026-05-01 11:00, _readable: 2026-05-05 01:00}
  - {id: c, at_time: 2026-01-01 09:00, n: 4, loaded_at: 2026-05-03 10:00, _readable: 2026-05-05 01:00}
  - {id: d, at_time: 2026-01-01 09:00, n: 8, loaded_at: 2026-05-04 10:00, _readable: 2026-08-02 01:00}
runs:
  - 2026-05-02 02:00
  - {at: 2026-05-04 02:00, expect: {models: {daily: [{n: 1}]}}}
  - {at: 2026-05-05 02:00, expect: {models: {daily: [{n: 7}]}}}
  - 2026-08-01 02:00
  - {at: 2026-08-02 02:00, expect: {models: {daily: [{n: 15}]}}}
`
	for _, source := range []string{"source: {ref: events}", "source: {ref: events, mutable: true}\ndelivery: {keep: latest}"} {
		c := parseContract(t, head+source)
		exact(t, c, parseScenario(t, c, lagging), opener(generated(t, c)))
	}
}

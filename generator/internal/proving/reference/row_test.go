package reference_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

var noon = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

// load completes a contract that has an id and an event time.
func load(t testing.TB, rest string, fields ...string) *contract.Contract {
	t.Helper()
	text := "name: c\nversion: 1\ntime: {event: at, arrival: loaded_at, zone: UTC}\n" + rest + "\n"
	for key, value := range map[string]string{"source": "{name: s, table: t}", "grain": "{key: id}"} {
		if !strings.Contains(rest, key+":") {
			text += key + ": " + value + "\n"
		}
	}
	text += "fields: [" + strings.Join(append([]string{"{name: id, type: string}", "{name: at, type: timestamp}"}, fields...), ", ") + "]"
	c, problems := contract.Parse("c.yml", []byte(text), nil)
	if problems.HasErrors() {
		t.Fatal(problems)
	}
	return c
}

func TestReadingAValue(t *testing.T) {
	type raw = json.RawMessage
	for _, test := range []struct {
		field string
		raw   any
		want  string // the value, or the reasons
	}{
		{"string, required: true", "", "missing:x"},
		{"string", " a ", " a "},
		{"string", raw(`1`), "type:x"},
		{"string, pattern: 'a|b'", "ab", "format:x"},
		{"string, pattern: a", "a\n", "format:x"},
		{"string, pattern: a, values: [a]", "b", "enum:x,format:x"},
		{"integer", "+007", "7"},
		{"integer", "-9223372036854775808", "-9223372036854775808"},
		{"integer", "9223372036854775808", "type:x"},
		{"integer", "1_0", "type:x"},
		{"integer", raw(`1.0`), "type:x"},
		{"integer", raw(`"1"`), "type:x"},
		{"integer, stored_as: text", raw(`"1"`), "1"},
		{"integer, stored_as: text", raw(`1`), "type:x"},
		{"integer", decimal.RequireFromString("2.00"), "2"},
		{"integer", 1.5, "type:x"},
		{"integer", true, "type:x"},
		{"integer, min: 1, max: 1", int64(1), "1"},
		{"integer, min: 1", int64(0), "range:x"},
		{"integer, min: 1, since: 2026-05-02", int64(0), "0"},
		{"integer, min: 1, since: 2026-05-01", int64(0), "range:x"},
		{"integer, since: 2026-05-02", "x", "type:x"},
		{"decimal", "000999999999999999999.9999999990", "999999999999999999.999999999"},
		{"decimal", "1000000000000000000", "type:x"},
		{"decimal", "0.0000000001", "type:x"},
		{"decimal", raw(`1e3`), "type:x"},
		{"decimal", ".5", "type:x"},
		{"float", "1e249", "1e+249"},
		{"float", "1e250", "type:x"},
		{"float", math.NaN(), "type:x"},
		{"boolean", "TRUE", "true"},
		{"boolean", "1", "type:x"},
		{"boolean", raw(`"true"`), "type:x"},
		{"date", "2024-02-29", "2024-02-29"},
		{"date", "2026-02-29", "format:x"},
		{"date", "0000-01-01", "format:x"},
		{"date", raw(`20260501`), "type:x"},
		{"timestamp", "2026-05-01 09:00:00.123456789+0930", "2026-04-30T23:30:00.123456Z"},
		{"timestamp", "2026-05-01T09:00:00 UTC", "2026-05-01T09:00:00Z"},
		{"timestamp", "1969-12-31T23:59:59.9999999-00", "1969-12-31T23:59:59.999999Z"},
		{"timestamp", "2026-05-01T09:00:00", "format:x"},
		{"timestamp", "2026-05-01T09:00:60Z", "format:x"},
		{"timestamp", "2026-05-01T09:00:00+24", "format:x"},
		{"timestamp", "2026-05-01T09:00:00.1234567890Z", "format:x"},
		{"timestamp", "0001-01-01T00:00:00+01", "range:x"},
		{"timestamp, zone: America/New_York", "2026-11-01 01:30:00", "2026-11-01T05:30:00Z"},
		{"timestamp, zone: America/New_York", "2026-11-01 02:00:00", "2026-11-01T07:00:00Z"},
		{"timestamp, zone: America/New_York", "2026-03-08 02:30:00", "2026-03-08T07:30:00Z"},
		{"timestamp, zone: Europe/Berlin", "2026-10-25 02:30:00", "2026-10-25T00:30:00Z"},
		{"timestamp, zone: Europe/Berlin", "2026-03-29 02:30:00", "2026-03-29T01:30:00Z"},
		{"timestamp, zone: Asia/Tokyo", noon, "2026-05-01T03:00:00Z"},
		{"timestamp, zone: Asia/Tokyo", "1899-12-31 23:59:59", "range:x"},
		{"timestamp, epoch: milliseconds", int64(-1), "1969-12-31T23:59:59.999Z"},
		{"timestamp, epoch: seconds", int64(math.MaxInt64), "range:x"},
		{"timestamp, epoch: seconds", raw(`1.5`), "type:x"},
		{"json, stored_as: text", "[1]", "[1]"},
		{"json, stored_as: text", "1", "type:x"},
	} {
		c := load(t, "", "{name: x, type: "+test.field+"}")
		row := reference.New(c).Judge(rowrules.Raw{"id": "a", "at": noon, "loaded_at": noon, "x": test.raw})
		got := strings.Join(row.Reasons, ",")
		if row.Valid() {
			got = typed.Text(row.Values[2])
		}
		if got != test.want {
			t.Errorf("%s from %q: got %s, want %s", test.field, test.raw, got, test.want)
		}
	}
}

func TestPayloads(t *testing.T) {
	rules := reference.New(load(t, "source: {name: s, table: t, payload: data}",
		"{name: x, type: integer, required: true, path: [a, b.c], renamed_from: {name: old, until: 2026-05-02}}"))
	const head = `{"id":"a","at":"2026-05-01T00:00:00Z",`
	for _, test := range []struct {
		payload string
		days    int
		want    string
	}{
		{head + `"a":{"b.c":1}}`, 0, ""},
		{head + `"a":{"b":{"c":1}}}`, 0, "missing:x"},
		{head + `"a":{"b.c":1},"a":2}`, 0, ""},
		{head + `"old":1}`, 0, ""},
		{head + `"old":1}`, 1, "missing:x"},
		{head + `"old":1,"z":"\ud83d\ude00 \\u0000"}`, 0, ""},
		{head + `"old":1,"z":"\ud83d"}`, 0, "format:data"},
		{head + `"old":1,"z":"\u0000"}`, 0, "format:data"},
		{head + `"old":1,}`, 0, "format:data"},
		{`{}`, 0, "missing:at,missing:id,missing:x"},
		{`[]`, 0, "format:data"},
		{``, 0, "missing:data"},
	} {
		row := rules.Judge(rowrules.Raw{"data": test.payload, "loaded_at": noon.AddDate(0, 0, test.days)})
		if got := strings.Join(row.Reasons, ","); got != test.want {
			t.Errorf("%s: got %q, want %q", test.payload, got, test.want)
		}
	}
}

// BenchmarkRebuild judges, deduplicates and totals 600,000 rows in each operation.
func BenchmarkRebuild(b *testing.B) {
	const size = 600_000
	const model = "models: [{name: m, kind: daily, by: [campaign], measures: [{name: total, agg: sum, field: amount}]}]"
	for _, form := range []string{"typed", "payload"} {
		b.Run(form, func(b *testing.B) {
			source := map[string]string{"payload": "\nsource: {name: s, table: t, payload: data}"}[form]
			c := load(b, model+source, "{name: campaign, type: string}", "{name: amount, type: integer, min: 0}")
			raws := make([]rowrules.Raw, size)
			for i := range raws {
				at := noon.Add(time.Duration(i) * 4 * time.Second)
				raws[i] = rowrules.Raw{"id": fmt.Sprint("e", i-i%50/49), "at": at, "campaign": fmt.Sprint("c", i%20), "amount": int64(i%1000 - 1)}
				if form == "payload" {
					text, _ := json.Marshal(raws[i])
					raws[i] = rowrules.Raw{"data": string(text)}
				}
				raws[i]["loaded_at"] = at.Add(time.Minute)
			}
			rules, rows := reference.New(c), make([]*rowrules.Row, size)
			var judging time.Duration
			for b.Loop() {
				start := time.Now()
				for i, raw := range raws {
					rows[i] = rules.Judge(raw)
				}
				rebuild := rules.Rebuild(rows, noon.AddDate(1, 0, 0))
				judging += time.Since(start)
				if days := rebuild.Model(c.Models[0]); len(rebuild.Duplicates) != size/50 || len(days.Rows) == 0 {
					b.Fatalf("%d duplicates and %d totals", len(rebuild.Duplicates), len(days.Rows))
				}
			}
			b.ReportMetric(judging.Seconds()/float64(b.N), "s-to-verdicts/op")
		})
	}
}

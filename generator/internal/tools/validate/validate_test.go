package validate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/datafile"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

var now = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

const purchases = `
name: purchases
version: 1
source: {ref: events, payload: data}
grain: {key: event_id, unique: [order_id, event_type]}
time: {event: event_time, arrival: publish_time, zone: Asia/Tokyo}
on_violation: {hold_above: 1%}
fields:
  - {name: event_id, type: string}
  - {name: order_id, type: string, required: true}
  - {name: event_type, type: string, values: [purchase, refund]}
  - {name: event_time, type: timestamp}
  - {name: amount_jpy, type: integer, min: 0}
  - {name: email, type: string, sensitive: true, pattern: ".+@.+"}
`

func parse(t testing.TB, text string) *contract.Contract {
	t.Helper()
	c, problems := contract.Parse("c.yml", []byte(text), nil)
	if c == nil {
		t.Fatal(problems, text)
	}
	return c
}

func open(t testing.TB, c *contract.Contract, path string) *datafile.Reader {
	t.Helper()
	file, err := datafile.Open(path, datafile.Options{Name: "f", Contract: c})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func openText(t testing.TB, c *contract.Contract, content string) *datafile.Reader {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return open(t, c, path)
}

func run(t testing.TB, c *contract.Contract, file *datafile.Reader, options Options) *Report {
	t.Helper()
	options.Now = now
	report, err := Run(t.Context(), c, file, options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func event(id, order, kind, at, amount, more string) string {
	return fmt.Sprintf(`{"event_id":%q,"order_id":%q,"event_type":%q,"event_time":%q,"amount_jpy":%s%s}`+"\n", id, order, kind, at, amount, more)
}

const at = "2026-05-01T10:00:00+09:00"

func TestWorkedExamples(t *testing.T) {
	for name, test := range map[string]struct{ content, want string }{
		"six events": {
			event("e1", "o1", "purchase", at, "1200", "") + event("e2", "o2", "purchase", at, `"800"`, "") +
				event("e3", "o3", "purchase", "2026/05/01 10:07", "300", "") + event("e1", "o1", "purchase", at, "1200", "") +
				event("e4", "o4", "cancel", at, "500", "") + event("e5", "o5", "purchase", at, "1200", ""),
			`f:2: type:amount_jpy: "800" is not a valid integer (1 row)
f:3: format:event_time: "2026/05/01 10:07" is not a valid timestamp (1 row)
f:5: enum:event_type: "cancel" is not one of the values (1 row)
f: publication would stop at arrival date 2026-06-01: 50% of its rows are quarantined (3 of 6), above hold_above of 1%
6 rows = 2 accepted + 3 quarantined + 1 duplicate
held from 2026-06-01`,
		},
		"a row for each line item": {
			event("e1", "o10", "purchase", at, "1200", `,"line_no":1`) + event("e2", "o10", "purchase", at, "1200", `,"line_no":2`) +
				event("e3", "o11", "purchase", at, "500", `,"line_no":1`),
			`f:1: accepted rows repeat order_id "o10" with event_type "purchase" (2 rows: lines 1, 2)
f:1: the contract does not know "line_no" (3 rows: lines 1, 2, 3)
f: publication would stop at arrival date 2026-06-01: a row breaks grain.unique
3 rows = 3 accepted + 0 quarantined + 0 duplicates
held from 2026-06-01`,
		},
		"odd arrivals": {
			event("e1", "o1", "refund", at, "1", `,"publish_time":"2031-01-01T00:00:00Z"`) + event("e2", "o2", "refund", at, "1", ""),
			`f:2: a row with no publish_time never counts, and is left out of the totals (1 row)
f:1: publish_time is in the future: counted here, but a run would wait until then (1 row)
1 row = 1 accepted + 0 quarantined + 0 duplicates
no hold`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := parse(t, purchases)
			report := run(t, c, openText(t, c, test.content), Options{})
			if diff := cmp.Diff(test.want, report.Diagnostics().Error()+"\n"+report.Summary()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSensitiveValuesAreNeverShown(t *testing.T) {
	c := parse(t, strings.Replace(purchases, "unique: [order_id, event_type]", "unique: [email]", 1))
	content := event("=e1", "o1", "refund", at, "-1", `,"email":"secret"`) + "{\"email\":\"secret\n" +
		event("e2", "o2", "refund", at, "1", `,"email":"secret@a"`) + event("e3", "o3", "refund", at, "1", `,"email":"secret@a"`)
	for name, want := range map[string]string{
		"r.csv": "\ufeff_line,_reasons,event_id,order_id,event_type,event_time,amount_jpy,email,data,publish_time\n" +
			`1,"format:email,range:amount_jpy",'=e1,o1,refund,` + at + ",-1,***,***,2026-06-01T00:00:00Z\n" +
			"2,format:data,,,,,,,***,2026-06-01T00:00:00Z\n",
		"r.jsonl": `{"_line":1,"_reasons":"format:email,range:amount_jpy","event_id":"=e1","order_id":"o1","event_type":"refund",` +
			`"event_time":"` + at + `","amount_jpy":"-1","email":"***","data":"***","publish_time":"2026-06-01T00:00:00Z"}` + "\n" +
			`{"_line":2,"_reasons":"format:data","event_id":null,"order_id":null,"event_type":null,"event_time":null,"amount_jpy":null,` +
			`"email":null,"data":"***","publish_time":"2026-06-01T00:00:00Z"}` + "\n",
	} {
		path := filepath.Join(t.TempDir(), name)
		rejected, err := CreateRejected(path, "f", c)
		if err != nil {
			t.Fatal(err)
		}
		report := run(t, c, openText(t, c, content), Options{Rejected: rejected})
		if err := rejected.Commit(); err != nil {
			t.Fatal(err)
		}
		written, _ := os.ReadFile(path)
		if diff := cmp.Diff(want, string(written)); diff != "" {
			t.Error(diff)
		}
		if shown := fmt.Sprintf("%#v", report.Diagnostics()); strings.Contains(shown, "secret") || report.GrainBreaks != 1 {
			t.Errorf("%d grain breaks in %s", report.GrainBreaks, shown)
		}
	}
}

func TestHintsNameTheCause(t *testing.T) {
	integer, timestamp := &contract.Field{Type: contract.Integer}, &contract.Field{Type: contract.Timestamp}
	for text, want := range map[string]string{
		"800": "without quotes", "\t8": "spaces", "８００": "full-width", "1.2E+11": "exponent", "1,200": "thousands", "1\u00a0200": "thousands", "¥8": "currency", "12.0": "no fraction",
	} {
		if got := formHint(contract.Integer, integer, text); !strings.Contains(got, want) {
			t.Errorf("%q gets %q, want %q", text, got, want)
		}
	}
	if got := formHint(contract.Timestamp, timestamp, "2026-05-01 10:00:00"); !strings.Contains(got, "no offset") {
		t.Errorf("a local time gets %q", got)
	}
}

func TestAFailureLateInTheFileGivesNoReport(t *testing.T) {
	c := parse(t, purchases)
	content := "event_id,order_id\n" + strings.Repeat("a,b\n", 5*batchRows)
	if report, err := Run(t.Context(), c, openText(t, c, content+"cut"), Options{Now: now}); report != nil || err == nil {
		t.Errorf("got %v, %v", report, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if report, err := Run(ctx, c, openText(t, c, content), Options{Now: now}); report != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", report, err)
	}
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomContract(r *rand.Rand) string {
	delivery := pick(r, "", "redelivery_within: 1d", "redelivery_within: 12h", "sequence: seq", "keep: latest",
		"keep: latest, sequence: seq", "keep: latest, delete_when: {op: d}", "keep: latest, sequence: seq, delete_when: {op: d}")
	fields := []string{
		"id, type: integer", "part, type: string", "at, type: timestamp", "seq, type: integer", "op, type: string, values: [u, d]",
		"grp, type: string", "amount, type: decimal, min: 0", "x, type: float", "flag, type: boolean", "due, type: date", "doc, type: json",
	}
	r.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return fmt.Sprintf(`{name: c, version: 1, source: {ref: s, mutable: %t}, grain: {key: %s, %s}, delivery: {%s},
time: {event: at, arrival: loaded_at, zone: Asia/Tokyo}, reconcile: {days: %d}, on_violation: {%s %s %s min_rows: %d}, fields: [{name: %s}]}`,
		strings.HasPrefix(delivery, "keep: latest") && !strings.Contains(delivery, "seq") && r.IntN(2) == 0,
		pick(r, "id", "[id, part]"), pick(r, "", "unique: grp", "unique: [grp, amount, due]", "unique: [id, flag]"), delivery, 1+r.IntN(3),
		pick(r, "", "hold_above: 40%,"), pick(r, "", "hold_amount: {field: amount, above: 50%},"),
		pick(r, "", "waived: [2026-05-01, 2026-05-02, 2026-05-04],"), 1+r.IntN(4), strings.Join(fields, "}, {name: "))
}

// Few distinct values make ties, gaps and repeats common.
func randomRows(r *rand.Rand) (string, []rowrules.Raw) {
	names := []string{"id", "part", "at", "seq", "op", "grp", "amount", "x", "flag", "due", "doc"}
	text := strings.Join(names, ",") + ",loaded_at\n"
	count, spread := r.IntN(60), 1+r.IntN(30)
	if r.IntN(50) == 0 {
		count = 3000
	}
	var raws []rowrules.Raw
	for range count {
		cells := []string{
			fmt.Sprint(r.IntN(1 + count/3)), pick(r, "a", "a", "a", "a", "a", "b", "b", ""), pick(r, "2026-04-30T00:00:00Z", "2026-04-29T00:00:00.5Z"),
			pick(r, "1", "-2"), pick(r, "u", "u", "u", "u", "u", "u", "d", "d", "bad"), pick(r, "", fmt.Sprint("g", r.IntN(1+count))),
			pick(r, "1.5", "1.50", "2", "2", "2", "", "", "-9"), pick(r, "", "-1e3", "0.5"), pick(r, "", "true", "false"),
			pick(r, "", "1969-01-01", "2026-01-01"), pick(r, "", "[1]", "[2]"),
		}
		raw := rowrules.Raw{}
		for i, cell := range cells {
			raw[names[i]] = cell
		}
		arrival := time.Date(2026, 5, 1, 3+6*r.IntN(spread), 0, 0, 1000*(r.IntN(5)/4), time.UTC)
		raw["loaded_at"] = arrival
		text, raws = text+strings.Join(cells, ",")+","+arrival.Format(time.RFC3339Nano)+"\n", append(raws, raw)
	}
	return text, raws
}

type outcome struct {
	Dates       []Date
	Reasons     map[string]int64
	GrainBreaks int64
	Repeats     int64
}

func evaluate(c *contract.Contract, raws []rowrules.Raw) outcome {
	rules := reference.New(c)
	var rows []*rowrules.Row
	for _, raw := range raws {
		rows = append(rows, rules.Judge(raw))
	}
	rebuild := rules.Rebuild(rows, now)
	want := outcome{Dates: []Date{}, Reasons: map[string]int64{}, GrainBreaks: int64(len(rebuild.GrainBreaks))}
	for _, date := range slices.Sorted(maps.Keys(rebuild.Audit)) {
		t := rebuild.Audit[date]
		want.Dates = append(want.Dates, Date{date.String(), Counts{t.Input, t.Accepted, t.Quarantined, t.Duplicates}, rebuild.Hold != nil && date >= *rebuild.Hold})
	}
	for _, row := range rebuild.Quarantined {
		for _, reason := range row.Reasons {
			want.Reasons[reason]++
		}
	}
	seen := map[string]bool{}
	for _, row := range rebuild.Accepted {
		if seen[row.Key] {
			want.Repeats++
		}
		seen[row.Key] = true
	}
	return want
}

func TestStreamingEqualsTheEvaluator(t *testing.T) {
	met := map[string]int{}
	for seed := range uint64(1500) {
		r := rand.New(rand.NewPCG(seed, 0))
		text := randomContract(r)
		c := parse(t, text)
		content, raws := randomRows(r)
		file := openText(t, c, content)
		report := run(t, c, file, Options{})
		_ = file.Close()
		got := outcome{report.Dates, map[string]int64{}, report.GrainBreaks, report.Repeats.Rows}
		for _, reason := range report.Reasons {
			got.Reasons[reason.Reason] = reason.Rows
		}
		if diff := cmp.Diff(evaluate(c, raws), got); diff != "" {
			t.Fatalf("seed %d\n%s\n%.3000s\n%s", seed, text, content, diff)
		}
		met["repeats"] += int(min(report.Repeats.Rows, 1))
		if report.Hold == nil {
			met["no hold"]++
			continue
		}
		for _, cause := range report.Hold.Causes {
			met[cause]++
		}
	}
	for _, situation := range []string{"repeats", "no hold", "hold_above", "hold_amount", "grain"} {
		if met[situation] < 50 {
			t.Errorf("only %d cases had %s", met[situation], situation)
		}
	}
}

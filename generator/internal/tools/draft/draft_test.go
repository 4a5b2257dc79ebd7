package draft

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/datafile"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/validate"
)

func open(t *testing.T, path string, options datafile.Options) *datafile.Reader {
	t.Helper()
	file, err := datafile.Open(path, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func draftFrom(t *testing.T, path string, choices Choices) (*Result, error) {
	t.Helper()
	table, err := FromSample(open(t, path, datafile.Options{}), choices.Payload)
	if err != nil {
		return nil, err
	}
	return Compose(&project.Project{Settings: project.Settings{ContractsDir: "contracts"}}, table, choices)
}

// says reports whether a draft has everything in want, whose lists of fields
// may leave some out.
func says(got, want *Node) bool {
	if got == nil || got.Kind != want.Kind || got.Text != want.Text {
		return false
	}
	for _, entry := range want.Entries {
		if !says(got.Get(entry.Key.Text), entry.Value) {
			return false
		}
	}
	for _, item := range want.Items {
		found := false
		for _, other := range got.Items {
			found = found || cmp.Equal(other.Plain(), item.Plain())
		}
		if !found {
			return false
		}
	}
	return true
}

func TestSamples(t *testing.T) {
	for name, test := range map[string]struct {
		content     string
		choices     Choices
		want, guess string
		quarantined int64
	}{
		"Orders (May).csv": {
			content: "Order ID;Member ID;Ordered At;Amount;Zip;Paid;Email;Loaded At;Note\n" +
				"o1;7;2026-05-01 10:00:00;12;01234;TRUE;a@b;2026-05-01T02:00:00Z;\n" +
				"o2;7;2026-05-01 11:00:00;12.50;12345;false;a@b;2026-05-01T03:00:00Z;\n",
			choices: Choices{Zone: "Asia/Tokyo"},
			want: `{name: orders_may, grain: {key: [order_id]}, time: {event: ordered_at, arrival: loaded_at, zone: Asia/Tokyo}, fields: [
{name: member_id, type: integer}, {name: ordered_at, type: timestamp, zone: Asia/Tokyo}, {name: amount, type: decimal},
{name: zip, type: string}, {name: paid, type: boolean}, {name: email, type: string, sensitive: true}, {name: note, type: string}]}`,
			guess: "fields.note: it is empty in the sample",
		},
		"注文.csv": {
			content: "注文番号,注文日,金額(円)\nA1,2026-05-01,1200\n",
			want:    `{name: events, grain: {key: [注文番号]}, time: {event: 注文日}, fields: [{name: 金額_円, type: integer, column: 金額(円)}]}`,
			guess:   "time.arrival = loaded_at",
		},
		"nested.jsonl": {
			content: `{"eventId":"1","ts":1777597200000,"order":{"total":"5.5","a.b":1},"tags":[1],"ratio":1e-3}`,
			want: `{grain: {key: [event_id]}, time: {event: ts}, fields: [{name: event_id, type: string, column: eventId},
{name: ts, type: timestamp, epoch: milliseconds}, {name: order_total, type: decimal, column: order.total, stored_as: text},
{name: order_a_b, type: integer, column: [order, a.b]}, {name: tags, type: json}, {name: ratio, type: float}]}`,
			guess: "fields.ts: its numbers look like times",
		},
		"pubsub.csv": {
			content: "message_id,publish_time,data\n1,2026-05-01 01:00:00 UTC,\"{\"\"id\"\":\"\"e1\"\",\"\"At\"\":\"\"2026-05-01T00:00:00Z\"\"}\"\n",
			want:    `{source: {payload: data}, grain: {key: [id]}, time: {arrival: publish_time}, fields: [{name: at, type: timestamp, path: At}]}`,
			guess:   "source.payload = data",
		},
		"bare.jsonl": {
			content: `{"id":"a","at":"2026-05-01T00:00:00Z","yen":1}` + "\n" + `{"id":"b","at":"2026-05-01T00:00:00Z","yen":"800"}` + "\n" +
				`{"id":"c","at":"2026-05-01T00:00:00Z","yen":2}`,
			choices: Choices{Payload: "data"},
			want:    `{source: {payload: data}, fields: [{name: yen, type: integer}]}`,
			guess:   "fields.yen: 1 of its 3 values do not fit", quarantined: 1,
		},
		"../datafile/testdata/pyarrow.parquet": {
			choices: Choices{Key: []string{"i32"}, Event: "instant"},
			want: `{fields: [{name: money, type: decimal}, {name: ratio, type: float}, {name: day, type: date}, {name: flag, type: boolean},
{name: local, type: timestamp, zone: UTC}, {name: order_total_yen, type: integer, column: order.total.yen}, {name: lists, type: json}]}`,
			guess: "fields.local: its times have no offset", quarantined: 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := name
			if test.content != "" {
				path = filepath.Join(t.TempDir(), name)
				if err := os.WriteFile(path, []byte(test.content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			result, err := draftFrom(t, path, test.choices)
			if err != nil {
				t.Fatal(err)
			}
			got, _ := yamldoc.Parse("got", []byte(result.Text))
			if want, _ := yamldoc.Parse("want", []byte(test.want)); !says(got, want) {
				t.Errorf("got\n%s", result.Text)
			}
			if !strings.Contains(result.Guesses.Error(), test.guess) {
				t.Errorf("the guesses are\n%v", result.Guesses)
			}
			for _, guess := range result.Guesses {
				if line := strings.Split(result.Text, "\n")[guess.Pos.Line-1]; !strings.Contains(line, GuessMark) {
					t.Errorf("%q points at %q", guess.Message, line)
				}
			}
			report, err := validate.Run(t.Context(), result.Contract, open(t, path, datafile.Options{Contract: result.Contract}),
				validate.Options{Now: time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)})
			if err != nil {
				t.Fatal(err)
			}
			if report.Input == 0 || report.Quarantined != test.quarantined || len(report.UnknownFields) > 0 {
				t.Errorf("the sample against its own draft gives %v\n%s", report.Diagnostics(), report.Summary())
			}
		})
	}
}

func TestSamplesThatGiveNoDraft(t *testing.T) {
	for content, want := range map[string]string{
		"id,at\n":                  "no rows",
		"id,at\na,05/01/26\n":      "no column holds the time",
		"at,x\n2026-05-01,0.5\n":   "no column looks like a key",
		"id,at\na,2026-05-01\nb\n": "the row ends after 1",
	} {
		path := filepath.Join(t.TempDir(), "f.csv")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := draftFrom(t, path, Choices{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", content, err, want)
		}
	}
}

// FuzzRender checks that any text, as a key, a value or a comment, stays text.
func FuzzRender(f *testing.F) {
	for _, text := range []string{"", "no", "010", "1e3", "2026-05-01", "a: b", "a #b", "- a", "<<", "~", "a\nb: c", "\u2028\u0085", "'", " a", "1d", "_1", "{{ a }}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > 100 {
			return
		}
		value := Text(text)
		rendered := Render(Map(Pair{text, List(Map(Pair{text, Text(text)}), value)}), Comments{value: "about " + text})
		var got any
		if err := yaml.Unmarshal([]byte(rendered), &got); err != nil {
			t.Fatal(err, rendered)
		}
		if diff := cmp.Diff(map[string]any{text: []any{map[string]any{text: text}, text}}, got); diff != "" {
			t.Error(diff, rendered)
		}
	})
}

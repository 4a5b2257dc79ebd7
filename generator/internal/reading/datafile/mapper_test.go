package datafile

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

func mapAll(c *contract.Contract, path string) ([]rowrules.Raw, *Mapper, error) {
	r, err := Open(path, Options{Name: "f", Contract: c})
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = r.Close() }()
	m := NewMapper(c, r)
	var rows []rowrules.Raw
	for {
		record, err := r.Next()
		if isEOF(err) {
			return rows, m, nil
		} else if err != nil {
			return nil, nil, err
		}
		row, err := m.Row(record)
		if err != nil {
			return nil, nil, err
		}
		rows = append(rows, row)
	}
}

func TestMapper(t *testing.T) {
	type raw = rowrules.Raw
	const nested, payload = "{name: yen, type: integer, path: order.total}", "payload: data"
	ten := time.Date(2026, 5, 1, 1, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		source, fields, content string
		want                    raw
		note, err               string
	}{
		"header case and words": {
			content: "ID,At,Loaded At,Extra\na,t,2026-05-01T10:00:00+09:00,x\n",
			want:    raw{"id": "a", "at": "t", "loaded_at": ten, "Extra": "x"}, note: `column "Loaded At" was read as loaded_at`,
		},
		"the exact name wins": {
			content: "id,loaded at,loaded_at\na,x,2026-05-01 01:00:00 UTC\n", want: raw{"id": "a", "loaded at": "x", "loaded_at": ten},
		},
		"arrival with no offset": {content: "id,loaded_at\na,2026-05-01 01:00:00\n", want: raw{"id": "a", "loaded_at": ten}, note: "read as UTC"},
		"unreadable arrival":     {content: "id,loaded_at\na,5/1/26\n", err: `f:2: "5/1/26" in the arrival column`},
		"JSON keeps its types":   {content: `{"id":1,"at":null}`, want: raw{"id": json.RawMessage("1"), "at": nil}},
		"two values":             {content: `{"id":"a","ID":"b"}`, err: "f:1: the row has two values for id"},
		"broken line":            {content: "{\"id\":\"a\"}\n{\"id\":", err: "f:2: the line is not a JSON object"},
		"struct":                 {fields: nested, content: `{"order":{"total":5}}`, want: raw{"order": raw{"total": json.RawMessage("5")}}},
		"struct by dotted name":  {fields: nested, content: "id,order.total\na,5\n", want: raw{"id": "a", "order": raw{"total": "5"}}},
		"struct by field name":   {fields: nested, content: "id,yen\na,5\n", want: raw{"id": "a", "order": raw{"total": "5"}}},
		"not a struct":           {fields: nested, content: "id,order\na,5\n", err: "f:2: column order is not a struct"},
		"payload as text":        {source: payload, content: `{"data":"{\"id\": 1}"}`, want: raw{"data": `{"id": 1}`}},
		"payload as an object":   {source: payload, content: `{"data":{"id": 1.10}}`, want: raw{"data": `{"id": 1.10}`}},
		"payload in CSV":         {source: payload, content: "Data\n\"{\"\"id\"\":1}\"\n", want: raw{"data": `{"id":1}`}},
		"bare event":             {source: payload, content: `{"ID": "a", "n": 1.10}`, want: raw{"data": `{"ID": "a", "n": 1.10}`}},
		"bare event with a key named like the column": {
			source: payload, content: `{"at":"t","data":1}`, want: raw{"data": `{"at":"t","data":1}`},
		},
		"bare event beside columns": {
			source: payload, fields: "{name: m, type: string, column: message_id}",
			content: `{"id":"a","message_id":"7","loaded_at":"2026-05-01T01:00:00Z"}`,
			want:    raw{"data": `{"id":"a"}`, "message_id": json.RawMessage(`"7"`), "loaded_at": ten},
		},
		"events as CSV columns": {
			source: payload, fields: nested + ", {name: bad, type: integer}, {name: ok, type: boolean}",
			content: "id,order.total,bad,ok,extra\n010,+5,1.5,TRUE,x\n",
			want:    raw{"data": `{"id":"010","order":{"total":5},"bad":"1.5","ok":true,"extra":"x"}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			rows, m, err := mapAll(parseContract(t, test.source, test.fields), writeFile(t, "f", test.content))
			if test.err != "" || err != nil {
				if err == nil || test.err == "" || !strings.Contains(err.Error(), test.err) {
					t.Fatalf("got %v, want %q", err, test.err)
				}
				return
			}
			if diff := cmp.Diff([]raw{test.want}, rows); diff != "" {
				t.Error(diff)
			}
			if _, want := test.want["loaded_at"]; m.HasArrival != want {
				t.Errorf("HasArrival is %t", m.HasArrival)
			}
			if notes := m.r.Notes; !strings.Contains(notes.Error(), test.note) || test.note == "" && len(notes) > 0 {
				t.Errorf("notes are %q, want %q", notes, test.note)
			}
		})
	}
}

func TestParquetTimesKeepTheirMeaning(t *testing.T) {
	c := parseContract(t, "", `{name: a, type: timestamp, column: instant, zone: Asia/Tokyo},
{name: b, type: timestamp, column: local, zone: Asia/Tokyo}, {name: c, type: timestamp, column: day}, {name: money, type: decimal}`)
	rows, _, err := mapAll(c, "testdata/pyarrow.parquet")
	if err != nil {
		t.Fatal(err)
	}
	row := reference.New(c).Judge(rows[0])
	var got []string
	for _, value := range row.Values[2:] {
		got = append(got, contract.FormatValue(value))
	}
	want := []string{"2026-05-01T01:00:00.123456Z", "2026-05-01T01:00:00Z", "null", "-123456789012345678.123456789"}
	if diff := cmp.Diff(want, got) + cmp.Diff([]string{"format:c", "missing:at", "missing:id"}, row.Reasons); diff != "" {
		t.Error(diff)
	}
}

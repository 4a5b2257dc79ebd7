package datafile

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

func parseContract(t testing.TB, source, fields string) *contract.Contract {
	t.Helper()
	c, problems := contract.Parse("c.yml", fmt.Appendf(nil, `{name: c, version: 1, source: {ref: events, %s},
grain: {key: id}, time: {event: at, arrival: loaded_at, zone: UTC},
fields: [{name: id, type: string}, {name: at, type: timestamp}, %s]}`, source, fields), nil)
	if c == nil {
		t.Fatal(problems)
	}
	return c
}

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// readAll returns each record as JSON, with its line.
func readAll(path string, options Options) (records []string, lines []int, notes diag.List, err error) {
	options.Name = "f"
	r, err := Open(path, options)
	if err != nil {
		return nil, nil, nil, err
	}
	defer func() { _ = r.Close() }()
	for {
		record, err := r.Next()
		if isEOF(err) {
			return records, lines, r.Notes, nil
		} else if err != nil {
			return nil, nil, nil, err
		}
		records, lines = append(records, EncodeJSON(record.Object)), append(lines, record.Line)
	}
}

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const clean = "id,at,note\na,10:00,クーポン表\nb,11:00,\n"
	want := []string{`{"id":"a","at":"10:00","note":"クーポン表"}`, `{"id":"b","at":"11:00","note":null}`}
	replace := func(old, with string) string { return strings.ReplaceAll(clean, old, with) }
	for name, test := range map[string]struct {
		content string
		lines   []int
		note    string
	}{
		"clean":               {clean, []int{2, 3}, ""},
		"BOM":                 {"\ufeff" + clean, []int{2, 3}, ""},
		"CRLF":                {replace("\n", "\r\n"), []int{2, 3}, ""},
		"CR":                  {replace("\n", "\r"), []int{2, 3}, ""},
		"no last line end":    {strings.TrimSpace(clean), []int{2, 3}, ""},
		"semicolons":          {replace(",", ";"), []int{2, 3}, ""},
		"tabs":                {replace(",", "\t"), []int{2, 3}, ""},
		"spaces after commas": {replace(",", ", "), []int{2, 3}, ""},
		"spaces in header":    {replace("id,at,note", "id ,at ,note "), []int{2, 3}, ""},
		"trailing separator":  {replace("\n", ",\n"), []int{2, 3}, ""},
		"all quoted":          {"\"id\",\"at\",\"note\"\n\"a\",\"10:00\",\"クーポン表\"\n\"b\",\"11:00\",\"\"\n", []int{2, 3}, ""},
		"empty rows":          {replace("\n", "\n,,\n  \n\n"), []int{5, 9}, ""},
		"sep line":            {"sep=;\n" + replace(",", ";"), []int{3, 4}, ""},
		"title":               {"Sales, May\n\n" + clean, []int{4, 5}, "header is on line 3"},
		"padded title":        {"Sales;;\nExported;2026-05-01;\n" + replace(",", ";"), []int{4, 5}, "header is on line 3"},
		"UTF-16":              {encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), replace(",", "\t")), []int{2, 3}, ""},
		"gzip":                {gzipped(clean), []int{2, 3}, ""},
	} {
		for _, c := range []*contract.Contract{nil, parseContract(t, "", "")} {
			t.Run(fmt.Sprintf("%s/contract=%t", name, c != nil), func(t *testing.T) {
				got, lines, notes, err := readAll(writeFile(t, "f.csv", test.content), Options{Contract: c})
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(want, got) + cmp.Diff(test.lines, lines); diff != "" {
					t.Error(diff)
				}
				if !strings.Contains(notes.Error(), test.note) || test.note == "" && len(notes) > 0 {
					t.Errorf("notes are %q, want %q", notes, test.note)
				}
			})
		}
	}
}

func TestValuesAreKeptAsWritten(t *testing.T) {
	for name, test := range map[string]struct {
		content, encoding string
		want              []string
		lines             []int
	}{
		"quotes.csv": {
			content: "a,b\r\n\"x,\"\"y\"\"\r\n\r\nz\",5\" disk\r\n 010 ,9007199254740993.10\r\n",
			want:    []string{`{"a":"x,\"y\"\n\nz","b":"5\" disk"}`, `{"a":" 010 ","b":"9007199254740993.10"}`}, lines: []int{2, 5},
		},
		"decimal-commas.csv": {content: "a;b\n1,5;2,5\n", want: []string{`{"a":"1,5","b":"2,5"}`}, lines: []int{2}},
		"index.csv":          {content: ",a\n0,x\n", want: []string{`{"column_1":"0","a":"x"}`}, lines: []int{2}},
		"latin.csv":          {content: "a\ncaf\xe9s\n", encoding: "windows-1252", want: []string{`{"a":"cafés"}`}, lines: []int{2}},
		"sjis.csv":           {content: encode(t, japanese.ShiftJIS, "a\nクーポン\n"), encoding: "CP932", want: []string{`{"a":"クーポン"}`}, lines: []int{2}},
		"utf16.csv":          {content: "a\x00\n\x00b\x00", encoding: "utf-16le", want: []string{`{"a":"b"}`}, lines: []int{2}},
		"numbers.txt": {
			content: "\ufeff{ \"a\" : 9223372036854775808 , \"b\\u0041\":[1.10,{\"}\":\"\\\"\"}],\"c\":null}\r\n\n{}",
			want:    []string{`{"a":9223372036854775808,"bA":[1.10,{"}":"\""}],"c":null}`, `{}`}, lines: []int{1, 3},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, lines, _, err := readAll(writeFile(t, name, test.content), Options{Encoding: test.encoding})
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, got) + cmp.Diff(test.lines, lines); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	manyRows := "a,b\n" + strings.Repeat("x,y\n", headBytes/2)
	for name, test := range map[string]struct{ content, want string }{
		"empty.csv":        {"\ufeff\n", "f: the file is empty"},
		"short.csv":        {"a,b\nx,y\nz\n", "f:3: the row ends after 1 of the header's 2 columns"},
		"long.csv":         {"a,b\nx,y\nx,y\nx,1,200\n", "f:4: the row has 3 values"},
		"open-quote.csv":   {"a,b\nx,\"y\nx,y\n", "f:2: a quote is opened and never closed"},
		"stray-quote.csv":  {"a,b\nx,\"y\nx,\"y\"\n", "f:2: a quoted value is followed by more text"},
		"same-name.csv":    {"a,A\nx,y\n", `f:1: columns 1 and 2 are both named "A"`},
		"no-header.csv":    {"x,1\ny,2\n", "f:1: the file has no header"},
		"latin.csv":        {encode(t, charmap.Windows1252, "a\ncafés\n"), "f:2: the line is not UTF-8"},
		"sjis.csv":         {encode(t, japanese.ShiftJIS, "クーポン\n1\n"), "f:1: the line is not UTF-8"},
		"utf16.csv":        {"a\x00\n\x00b\x00", "f:1: the line holds NUL bytes"},
		"late-sjis.csv":    {manyRows + encode(t, japanese.ShiftJIS, "x,クーポン\n"), "f:131074: the line is not UTF-8"},
		"cut-utf16.csv":    {"\xff\xfea\x00\n\x00b", "f:2: the line is not valid UTF-16"},
		"cut.csv.gz":       {gzipped(manyRows)[:300], "cannot read the file: unexpected EOF"},
		"book.csv":         {"PK\x03\x04...", "an Excel workbook"},
		"array.json":       {"[\n  {\"a\": 1}\n]", "f:1: the file is one JSON array"},
		"indented.json":    {"{\n  \"a\": 1\n}", "f:1: the file is indented JSON"},
		"deep.jsonl":       {"{}\n{\"a\":" + strings.Repeat("[", MaxDepth), "f:2: the JSON is nested deeper"},
		"long-line.jsonl":  {"{}\n" + strings.Repeat("x", MaxRecordBytes+1), "f:2: the line is longer than the limit"},
		"long-quote.csv":   {"a,b\nx,\"" + strings.Repeat(strings.Repeat("y", 1023)+"\n", 17<<10), "f:2: a quoted value runs past the limit"},
		"wide.csv":         {"a,b\nx" + strings.Repeat(",", MaxColumns), "f:2: the row has more values than the limit"},
		"not-much.parquet": {"PAR1", "not a readable Parquet file"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, _, err := readAll(writeFile(t, name, test.content), Options{})
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestRowsThatAreNotEventsAreKeptAndPointedOut(t *testing.T) {
	got, _, notes, err := readAll(writeFile(t, "f.csv", "id,at,n\na,x,1\nid,at,n\nb,1,200,\nTotal,,1\n"), Options{Contract: parseContract(t, "", "")})
	want := "f:3: the header is repeated here, and was read as a row\nf:4: a row has more separators than the header\n" +
		"f:5: this looks like a row of totals, and was read as a row like any other"
	if err != nil || len(got) != 4 || notes.Error() != want {
		t.Errorf("got %q, %q, %v", got, notes, err)
	}
}

func TestAPointThatMayMarkThousandsIsPointedOut(t *testing.T) {
	for content, want := range map[string]int{"a;b\nx;1.200\nx;15.000\n": 1, "a;b\nx;0.125\nx;1.5\n": 0, "a,b\nx,1.200\n": 0} {
		if _, _, notes, err := readAll(writeFile(t, "f.csv", content), Options{}); err != nil || len(notes) != want {
			t.Errorf("%q gives %v, %v", content, notes, err)
		}
	}
}

// The two files were written by pyarrow from these values.
func TestParquetOfAnotherWriter(t *testing.T) {
	for name, want := range map[string][]string{
		"int96.parquet": {`{"instant":"2026-05-01T01:00:00.123456789Z","cents":-1.05}`},
		"pyarrow.parquet": {
			`{"text":"é\"x","i32":-5,"u64":18446744073709551615,"u32":4294967295,"money":-123456789012345678.123456789,"ratio":0.1,` +
				`"flag":true,"day":"2026-05-01","instant":"2026-05-01T01:00:00.123456789Z","local":"2026-05-01T10:00:00",` +
				`"order":{"id":"o1","total":{"yen":5}},"lists":[[1,null],[],null,[2]],"items":[{"a":1,"b":["x","y"]},{"a":2,"b":[]}],"attrs":{"k":"v","n":null}}`,
			`{"text":null,"i32":null,"u64":null,"u32":null,"money":null,"ratio":null,"flag":null,"day":null,"instant":null,"local":null,` +
				`"order":null,"lists":null,"items":null,"attrs":null}`,
			`{"text":"","i32":7,"u64":1,"u32":1,"money":0.1,"ratio":"+Inf","flag":false,"day":"1969-12-31",` +
				`"instant":"1969-12-31T23:59:59.999999999Z","local":"9999-12-31T00:00:00","order":{"id":null,"total":null},"lists":[],"items":[null],"attrs":{}}`,
		},
	} {
		got, _, _, err := readAll(filepath.Join("testdata", name), Options{})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCSVWriterDisarmsFormulas(t *testing.T) {
	var out strings.Builder
	w, err := NewCSVWriter(&out, []string{"=h"})
	if err != nil {
		t.Fatal(err)
	}
	for _, cell := range []string{"=1+1", " @a", "\t+x", "-2+3", "＝1", "a;=1", "-1.5", "a-b"} {
		if err := w.Write([]string{cell}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff("\ufeff'=h\n'=1+1\n' @a\n\"\t'+x\"\n'-2+3\n'＝1\na;'=1\n-1.5\na-b\n", out.String()); diff != "" {
		t.Error(diff)
	}
}

// FuzzReader checks that every file is read or refused with a diagnostic.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{"id,at,o\na,\"b\",\"{\"\"n\"\":1}\"\n", "t\nid; at\n1; 2", `{"id":"a","o":{"n":[1]},"data":"{}"}`, "\xff\xfei\x00d\x00"} {
		f.Add([]byte(seed))
	}
	contracts := []*contract.Contract{nil}
	for _, source := range []string{"", "payload: data"} {
		contracts = append(contracts, parseContract(f, source, "{name: n, type: integer, path: o.n}"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := writeFile(t, "f", string(data))
		for _, c := range contracts {
			_, _, _, err := readAll(path, Options{Contract: c})
			if err == nil && c != nil {
				_, _, err = mapAll(c, path)
			}
			if err != nil && diag.From(err)[0].Pos.File != "f" {
				t.Errorf("%v names no file", err)
			}
		}
	})
}

func TestDamagedParquetNeverPanics(t *testing.T) {
	whole, err := os.ReadFile("testdata/pyarrow.parquet")
	if err != nil {
		t.Fatal(err)
	}
	path, refused := writeFile(t, "f.parquet", ""), 0
	for i := 0; i < len(whole); i += 3 {
		damaged := bytes.Clone(whole)
		damaged[i] ^= 0x5d
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, _, err := readAll(path, Options{}); err != nil {
			if refused++; diag.From(err)[0].Pos.File != "f" {
				t.Errorf("%v names no file", err)
			}
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

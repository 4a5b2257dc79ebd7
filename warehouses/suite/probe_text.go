package suite

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

var hostileTexts = []string{
	"it's", `back\slash\`, `\n`, "two\nlines\r", `"double"`, "`tick`", "-- dashes", "/* open", "*/", "a;b", "100%s", "%(x)s ?",
	"${spark.app.name}", "$$", ":name", "@name", "{{ 1 }}", "{% if %}", "{# c #}", "</script>", "日本語", "😀", "\tTab", "'''",
}

var texts = slices.Concat(hostileTexts, []string{
	"", " ", "a", "B", "a ", "Z", "_", "é", "e", "ｱ", "あ", "ア", "AB-12", "AB-12\n", "ab-12", "]", "^",
	"0", "-0", "+7", "007", " 7", "7 ", "7\n", "７", "1_000", "0x10", "1.", ".5", "1.0", "1.50", "-0.000000001", "0.0000000001",
	"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
	"999999999999999999.999999999", "1000000000000000000", strings.Repeat("0", 60) + "12", "1.5" + strings.Repeat("0", 60),
	"1e3", "1E-249", "1e250", "0.1", "NaN", "Infinity", "1d", "true", "TRUE", "False", "t", "yes",
	"2026-05-01", "2024-02-29", "2026-02-29", "1900-02-29", "2000-02-29", "0001-01-01", "0000-01-01", "9999-12-31", "1582-10-10",
	"2026-5-1", "2026-05-01\n", "2026-05-01T10:00:00Z", "2026-05-01 10:00:00.123456789+09:00", "2026-05-01 10:00:00.5-0330",
	"2026-05-01T10:00:00+05", "2026-05-01 10:00:00 UTC", "2026-05-01T10:00:00", "2026-05-01T24:00:00Z", "2026-05-01T10:00:60Z",
	"2026-05-01T10:00Z", "2026/05/01 10:07", "1969-12-31T23:59:59.999999Z", "0001-01-01T00:00:00Z", "0001-01-01T00:00:00+09:00",
	"9999-12-31T23:59:59.999999Z", "9999-12-31T23:59:59-01:00",
})

func textProbe() probe {
	p := probe{name: "texts", columns: []target.Column{column("v", "string")}, rows: rowsOf(texts...)}
	p.derived = ", {{ tidemark_parse_wall('v') }} - {{ tidemark_parse_offset('v') }} as micros"
	for _, kind := range []contract.Type{contract.Integer, contract.Decimal, contract.Float, contract.Boolean, contract.Date} {
		p.checks = append(p.checks, check{fmt.Sprintf("tidemark_parse_%s('v')", kind), target.Type(kind), readAs(kind)})
	}
	for _, pattern := range []string{`[A-Z]{2}\-[0-9]+`, `a|B`, `[ぁ-ん一-龠]+|[😀-😎]`, `[^a-z]`, `[\]\^\\a-z]+`, `it's|\$\{[a-z\.]+\}`} {
		whole := regexp.MustCompile("^(?:" + pattern + ")$")
		p.checks = append(p.checks, check{"tidemark_matches('v', " + jinjaString(pattern) + ")", "boolean", func(row target.Row) any {
			return whole.MatchString(row[0].(string))
		}})
	}
	p.checks = append(p.checks,
		check{"tidemark_from_epoch('micros')", "timestamp", readAs(contract.Timestamp)},
		check{"tidemark_extract('v', '[.]([0-9]+)')", "string", func(row target.Row) any {
			return strings.TrimPrefix(regexp.MustCompile(`[.][0-9]+`).FindString(row[0].(string)), ".")
		}},
		check{"tidemark_md5('v')", "string", func(row target.Row) any { return fmt.Sprintf("%x", md5.Sum([]byte(row[0].(string)))) }},
		check{"'(' ~ tidemark_hash('v') ~ ' between 0 and 72057594037927936)'", "boolean", func(target.Row) any { return true }},
		check{"'length(v)'", "integer", func(row target.Row) any { return int64(utf8.RuneCountInString(row[0].(string))) }},
	)
	return p
}

func literalProbe() probe {
	p := probe{name: "literals", columns: []target.Column{column("v", "string")}, rows: rowsOf(hostileTexts...)}
	for _, text := range hostileTexts {
		p.checks = append(p.checks, check{"'(v = ' ~ tidemark_text(" + jinjaString(text) + ") ~ ')'", "boolean", func(row target.Row) any {
			return row[0] == text
		}})
	}
	return p
}

var (
	soundDocuments = []string{
		`{}`, `[]`, `[{"a":1}]`, `1`, `"text"`, `true`, `null`, " {\n\"a\" :\t1 }\r\n", `{"a":1.50}`, `{"a":1e2}`, `{"a":-7}`,
		`{"a":9223372036854775808}`, `{"a":123456789012345678.123456789}`, `{"a":"1"}`, `{"a":""}`, `{"a":null}`, `{"a":"null"}`,
		`{"a":true}`, `{"a":false}`, `{"A":1}`, `{"a":"x\"y\\ 12 \n\u00e9\ud83d\ude00\/"}`, `{"a":"\\u0000"}`, `{"a":"NaN,]"}`,
		`{"a":"{\"b\":1}"}`, `{"a":{"b":0.10}}`, `{"a":{"b":"s#1","c":[2,null]}}`, `{"a":[{"b":1}]}`, `{"b":{"a":1}}`,
		`{"\u0061":2}`, `{"a":1,"a":2}`, `{"a":null,"a":2}`, `{"金額":3,"x y":4}`, `{"a":"` + strings.Repeat(`long\n`, 5000) + `"}`,
	}
	brokenDocuments = []string{
		``, ` `, `not json`, `{`, `{"a":1`, `{"a":1}}`, `{"a":1} x`, `{"a":1}{"a":2}`, `{"a":1},"b":2`, `{"a":1}],[1`, `{"a":1,}`,
		`{'a':1}`, `{a:1}`, `{1:1}`, `{"a":01}`, `{"a":+1}`, `{"a":1.}`, `{"a":.5}`, `{"a":NaN}`, `{"a":-Infinity}`, `{"a":True}`,
		`{"a":1 2}`, `{"a":[1,,2]}`, `{"a":1/**/}`, "{\"a\":\"raw\nline\"}", `{"a":"\x"}`, `{"a":"\u0000"}`, `{"b":["\ud800"]}`,
		`["\udc00"]`,
	}
)

func documentProbe() probe {
	p := probe{
		name: "documents", columns: []target.Column{column("v", "string")},
		rows: rowsOf(slices.Concat(soundDocuments, brokenDocuments)...), derived: ", {{ tidemark_json_document('v') }} as document",
	}
	for _, path := range [][]string{{}, {"a"}, {"a", "b"}, {"金額"}, {"x y"}} {
		at := func(row target.Row) gjson.Result {
			if !slices.Contains(soundDocuments, row[0].(string)) {
				return gjson.Result{}
			}
			value := gjson.Parse(row[0].(string))
			for _, key := range path {
				value = value.Get(key)
			}
			return value
		}
		keys, _ := json.Marshal(path)
		p.checks = append(p.checks, check{fmt.Sprintf("tidemark_json_kind('document', %s)", keys), "string", func(row target.Row) any {
			return jsonKind(at(row))
		}})
		if len(path) > 0 {
			p.checks = append(p.checks, check{fmt.Sprintf("tidemark_json_text('document', %s)", keys), "json", func(row target.Row) any {
				return jsonText(at(row))
			}})
		}
	}
	return p
}

func jsonKind(value gjson.Result) any {
	switch {
	case value.IsObject():
		return "object"
	case value.IsArray():
		return "array"
	case value.IsBool():
		return "boolean"
	case value.Type == gjson.Null:
		return nil
	}
	return strings.ToLower(value.Type.String())
}

func jsonText(value gjson.Result) any {
	switch value.Type {
	case gjson.Null:
		return nil
	case gjson.String:
		return value.Str
	default:
		return value.Raw
	}
}

// canonicalJSON evens out the spacing and numbers inside an object or array,
// which warehouses are free to rewrite, and leaves all other text as it is.
func canonicalJSON(value any) any {
	text, _ := value.(string)
	var parsed any
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") || json.Unmarshal([]byte(text), &parsed) != nil {
		return value
	}
	canonical, _ := json.Marshal(parsed)
	return string(canonical)
}

func documentKeys() []string {
	keys := map[string]any{}
	for _, document := range soundDocuments {
		var object map[string]any
		if json.Unmarshal([]byte(document), &object) == nil {
			maps.Copy(keys, object)
		}
	}
	return slices.Sorted(maps.Keys(keys))
}

// readAs is what the evaluator reads from a row's first value, or nil.
func readAs(kind contract.Type) func(target.Row) any {
	return func(row target.Row) any {
		value, fault := typed.ReadValue(&contract.Field{Type: kind}, row[0])
		if day, ok := value.(contract.Day); ok && fault == "" {
			return day.UTC()
		} else if fault != "" {
			return nil
		}
		return value
	}
}

func rowsOf[T any](values ...T) []target.Row {
	rows := make([]target.Row, len(values))
	for i, value := range values {
		rows[i] = target.Row{value}
	}
	return rows
}

// jinjaString escapes braces too, which dbt's own scan of a file would take for Jinja.
func jinjaString(text string) string {
	return `'` + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "{", `\x7b`, "}", `\x7d`).Replace(text) + `'`
}

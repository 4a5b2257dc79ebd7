package datafile

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"
)

// Object holds named values in the order of the file: a record, a JSON object
// or a Parquet struct. A value is nil, or else
//   - in CSV, a string;
//   - in JSON Lines, a JSON;
//   - in Parquet, a string, int64, decimal.Decimal, float64, bool, contract.Day,
//     time.Time, LocalTime, JSON, Object or []any.
type Object struct {
	Names  []string
	Values []any
}

// JSON is the text of a JSON value other than null, exactly as it was written.
type JSON string

// LocalTime is a date and time with no zone, held as if it were in UTC.
type LocalTime time.Time

// Get returns the value with exactly this name.
func (o Object) Get(name string) (any, bool) {
	for i, n := range o.Names {
		if n == name {
			return o.Values[i], true
		}
	}
	return nil, false
}

// Size is roughly the bytes that the values hold.
func (o Object) Size() int { return sizeOf(o.Values) }

func sizeOf(values []any) int {
	size := 16 * len(values)
	for _, value := range values {
		switch v := value.(type) {
		case string:
			size += len(v)
		case JSON:
			size += len(v)
		case Object:
			size += v.Size()
		case []any:
			size += sizeOf(v)
		}
	}
	return size
}

// Members returns the members of a struct or of a JSON object.
func Members(value any) (Object, bool) {
	switch v := value.(type) {
	case Object:
		return v, true
	case JSON:
		object, problem := parseObject(string(v))
		return object, problem == ""
	}
	return Object{}, false
}

// Elements returns the elements of a Parquet list or of a JSON array.
func Elements(value any) ([]any, bool) {
	text, isJSON := value.(JSON)
	if !isJSON {
		list, ok := value.([]any)
		return list, ok
	}
	var items []json.RawMessage
	if json.Unmarshal([]byte(text), &items) != nil {
		return nil, false
	}
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = unlessNull(string(item))
	}
	return list, true
}

func unlessNull(text string) any {
	if text == "null" {
		return nil
	}
	return JSON(text)
}

// Text spells a value as a CSV file would hold it. Nil is the empty string.
func Text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case JSON:
		if v[0] == '"' {
			return gjson.Parse(string(v)).Str
		}
		return string(v)
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return strconv.FormatFloat(v, 'g', -1, 64)
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	case LocalTime:
		return time.Time(v).Format("2006-01-02T15:04:05.999999999")
	case Object, []any:
		return EncodeJSON(v)
	}
	return fmt.Sprint(value)
}

// EncodeJSON spells a value as JSON, with every digit of its numbers.
func EncodeJSON(value any) string { return string(appendJSON(make([]byte, 0, 256), value)) }

func appendJSON(out []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(out, "null"...)
	case JSON:
		return append(out, v...)
	case int64, decimal.Decimal, bool:
		return append(out, Text(v)...)
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return append(out, Text(v)...)
		}
	case []any:
		out = append(out, '[')
		for i, item := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(out, item)
		}
		return append(out, ']')
	case Object:
		out = append(out, '{')
		for i, name := range v.Names {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(append(appendQuoted(out, name), ':'), v.Values[i])
		}
		return append(out, '}')
	}
	return appendQuoted(out, Text(value))
}

func appendQuoted(out []byte, text string) []byte {
	if !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c == '"' || c == '\\' }) {
		return append(append(append(out, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(out, quoted...)
}

package embedded

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// A source's decimals are wider than a contract's, to hold values that break it.
const decimalScale = 18

var columnTypes = map[target.Type]struct {
	sql  string
	inGo reflect.Type
}{
	"string":    {"varchar", reflect.TypeFor[string]()},
	"json":      {"json", reflect.TypeFor[string]()},
	"integer":   {"bigint", reflect.TypeFor[int64]()},
	"float":     {"double", reflect.TypeFor[float64]()},
	"boolean":   {"boolean", reflect.TypeFor[bool]()},
	"date":      {"date", reflect.TypeFor[time.Time]()},
	"timestamp": {"timestamptz", reflect.TypeFor[time.Time]()},
	"datetime":  {"timestamp", reflect.TypeFor[time.Time]()},
	"decimal":   {inGo: reflect.TypeFor[decimal.Decimal]()},
	"struct":    {inGo: reflect.TypeFor[target.Row]()},
	"array":     {inGo: reflect.TypeFor[target.Row]()},
}

// TypeName returns DuckDB's type for a column, with decimals of the given scale.
func TypeName(column target.Column, scale int) string {
	switch column.Type {
	case "decimal":
		return fmt.Sprintf("decimal(38, %d)", scale)
	case "struct":
		return "struct(" + declarations(column.Members, scale) + ")"
	case "array":
		return TypeName(column.Members[0], scale) + "[]"
	}
	return columnTypes[column.Type].sql
}

func declarations(columns []target.Column, scale int) string {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = Quoted(column.Name) + " " + TypeName(column, scale)
	}
	return strings.Join(list, ", ")
}

// Texts returns a row as the texts that DuckDB casts to its values. A null stays nil.
func Texts(columns []target.Column, row target.Row) (texts []*string, err error) {
	if len(row) != len(columns) {
		return nil, fmt.Errorf("a row has %d values for %d columns", len(row), len(columns))
	}
	texts = make([]*string, len(row))
	for i := 0; i < len(row) && err == nil; i++ {
		if row[i] != nil {
			texts[i] = new("")
			*texts[i], err = textOf(columns[i], row[i])
		}
	}
	return texts, err
}

// textOf refuses a value that a cast would convert or round.
func textOf(column target.Column, value any) (string, error) {
	var text string
	fits := reflect.TypeOf(value) == columnTypes[column.Type].inGo
	switch value := value.(type) {
	case string:
		text, fits = value, fits && utf8.ValidString(value) && (column.Type != "json" || json.Valid([]byte(value)))
	case time.Time:
		text = value.UTC().Truncate(time.Microsecond).Format(time.RFC3339Nano)
		fits = fits && (column.Type != "date" || value.Equal(value.Truncate(24*time.Hour)))
	case decimal.Decimal:
		text, fits = value.String(), fits && value.Shift(decimalScale).IsInteger()
	case target.Row:
		if fits {
			return nestedText(column, value)
		}
	default:
		text = fmt.Sprint(value)
	}
	if !fits {
		return "", fmt.Errorf("the %s column %s cannot hold the %T %[3]v", column.Type, column.Name, value)
	}
	return text, nil
}

var nestedEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// nestedText writes an array as ['a', NULL], and a struct as {'name': 'a'}.
func nestedText(column target.Column, row target.Row) (string, error) {
	members, format := column.Members, "{%s}"
	if column.Type == "array" {
		members, format = slices.Repeat(members, len(row)), "[%s]"
	}
	texts, err := Texts(members, row)
	items := make([]string, len(texts))
	for i, text := range texts {
		if column.Type == "struct" {
			items[i] = "'" + nestedEscapes.Replace(members[i].Name) + "': "
		}
		if text == nil {
			items[i] += "NULL"
		} else {
			items[i] += "'" + nestedEscapes.Replace(*text) + "'"
		}
	}
	return fmt.Sprintf(format, strings.Join(items, ", ")), err
}

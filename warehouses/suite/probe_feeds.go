package suite

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// roundingProbe rounds a column to several places, through the SQL of its text.
func roundingProbe(name string, kind target.Type, text string, rows []target.Row) probe {
	p := probe{name: name, columns: []target.Column{column("v", kind)}, rows: rows, derived: ", {{ " + text + " }} as digits"}
	for _, f := range []*contract.Field{
		{Type: contract.Integer, Round: new(0)}, {Type: contract.Decimal, Round: new(2)}, {Type: contract.Decimal, Round: new(9)},
	} {
		jinja := fmt.Sprintf("tidemark_exact_%s(tidemark_round('digits', %d))", f.Type, *f.Round)
		p.checks = append(p.checks, check{jinja, target.Type(f.Type), func(row target.Row) any {
			value, _ := typed.ReadValue(f, row[0])
			return value
		}})
	}
	return p
}

func roundedTextProbe() probe {
	return roundingProbe("rounded_texts", "string", "'v'", rowsOf(
		"0", "-0.001", "+1.005", "-2.675", "2.5", "-0.5", "9.995", "0.004"+strings.Repeat("9", 60), "0.0000000005", "-0.0000000005",
		"0.00000000049", strings.Repeat("0", 60)+"1.555", "5e-3", "4.9E-3", "1.2345e+2", "12345e-4", "0.05e1", "1e-999", "1e999", "0e999",
		"999999999999999999.994", "999999999999999999.995", "9223372036854775807.4", "9223372036854775807.5", "-9223372036854775808.4",
		"1"+strings.Repeat("0", 60), "1e1000", "", ".5", "5.", "1e", " 1", "1\n", "1,5", "NaN", "x",
	))
}

func roundedFloatProbe() probe {
	floats := []float64{
		0, 1.005, math.Nextafter(1.005, 0), -2.675, 9.995, 8.2, 59.970000000000006, 0.30000000000000004, 5e-10, 1e-300, 1e15, 1e17, 1e300,
		91234567.00000002, 123456789012.345, math.NaN(), math.Inf(-1),
	}
	// At nine places these show all their digits, and so whether their text is the shortest.
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		floats = append(floats, random.Float64()*1e9)
	}
	return roundingProbe("rounded_floats", "float", "tidemark_number_text('v')", rowsOf(floats...))
}

func roundedDecimalProbe() probe {
	var numbers []decimal.Decimal
	for _, text := range []string{"0", "0.004999999999", "-0.000000000500", "91234567.000000015", "123456789012345678.125"} {
		numbers = append(numbers, decimal.RequireFromString(text))
	}
	return roundingProbe("rounded_decimals", "decimal", "tidemark_number_text('v')", rowsOf(numbers...))
}

// elementProbe reads elements of arrays in JSON, where other kinds of value have none.
func elementProbe() probe {
	p := probe{name: "elements", columns: []target.Column{column("v", "string")}, derived: ", {{ tidemark_json_document('v') }} as document"}
	p.rows = rowsOf(
		`{"a":[1.50,{"b":0.10}]}`, `{"a":["x\"y",{"b":"s#1"}]}`, `{"a":[null,[true,2e0]]}`, `{"a":[[1,"2"],{"1":3}]}`, `{"a":[]}`,
		`{"a":[{"b":1}]}`, `{"a":{"0":1,"1":{"b":2}}}`, `{"a":"[1,2]"}`, `{"a":7}`, `{}`,
	)
	for path, steps := range map[string]string{"a.0": "['a', 0]", "a.1.b": "['a', 1, 'b']", "a.1.1": "['a', 1, 1]"} {
		at := func(row target.Row) gjson.Result {
			value := gjson.Parse(row[0].(string))
			for step := range strings.SplitSeq(path, ".") {
				if isIndex := step <= "9"; isIndex != value.IsArray() {
					return gjson.Result{}
				}
				value = value.Get(step)
			}
			return value
		}
		p.checks = append(p.checks,
			check{"tidemark_json_kind('document', " + steps + ")", "string", func(row target.Row) any { return jsonKind(at(row)) }},
			check{"tidemark_json_text('document', " + steps + ")", "json", func(row target.Row) any { return jsonText(at(row)) }},
		)
	}
	return p
}

// arrayProbe reads an array of structs, each of which holds an array. The last
// column has what the path leads to.
func arrayProbe() probe {
	tags := target.Column{Name: "tags", Type: "array", Members: []target.Column{{Type: "string"}}}
	items := target.Column{Name: "v", Type: "array", Members: []target.Column{{Type: "struct", Members: []target.Column{tags}}}}
	item := func(tags ...any) target.Row { return target.Row{append(target.Row{}, tags...)} }
	return probe{
		name: "arrays", columns: []target.Column{items, column("want", "string")},
		rows: []target.Row{
			{target.Row{item("a"), item("b", "c"), item("d")}, "b"},
			{target.Row{item("a"), item()}, nil},
			{target.Row{item("a")}, nil},
			{target.Row{}, nil},
		},
		checks: []check{{"tidemark_member('v', [1, 'tags', 0], 'string')", "string", func(row target.Row) any { return row[1] }}},
	}
}

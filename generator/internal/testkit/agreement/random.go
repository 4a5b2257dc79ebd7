package agreement

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/expression"
)

// zones have clocks that go back by an hour or by half of one, that change at
// midnight, and that are 30 or 45 minutes off the hour.
var zones = []string{"America/New_York", "Asia/Kolkata", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Havana", "America/St_Johns", "UTC"}

// clockChanges are instants at which one of the zones changes its clocks, and two ends of a year.
var clockChanges = []string{
	"2024-11-03T06:00:00Z", "2024-03-10T07:00:00Z", "2024-04-06T15:00:00Z", "2024-10-05T15:30:00Z",
	"2024-11-03T05:00:00Z", "2024-03-10T05:00:00Z", "2024-11-03T04:30:00Z", "2025-01-01T00:00:00Z", "1970-01-01T00:00:00Z",
}

var (
	integers = []int64{
		0, 1, -1, 2, 3, 7, -10, 100, 2147483647, 3037000499, 3037000500, -4294967296, 1e18, 1 << 62,
		math.MaxInt64, math.MinInt64, math.MinInt64 + 1,
	}
	decimals = []string{
		"0.0", "1.0", "0.5", "-0.5", "2.5", "0.1", "19.99", "-1.005", "10.0", "0.000000001", "-0.000000003", "0.499999999", "0.00005",
		"0.00001", "2.000000001", "3162277660.168379332", "123456789.987654321", "999999999999999999.999999999", "-500000000000000000.0",
	}
	texts = []string{
		"", "a", "A", "Z", "ab", " a b ", "\ta\u00a0", "\u3000x ", "Straße", "İıſK", "ÀÉ Σς", "e\u0301", "日本語", "a😀B👩‍👧", "\uff5e", "it's", `\n"`,
		"{{ 1 }}{% x", "${a} -- /*", "a\nb", "10", "9",
	}
	floats = []float64{0, 0.1, -1.5, 1, 0.30000000000000004, 1e18}
	days   = []string{"2024-02-29", "2024-11-03", "2023-12-31", "1969-12-28", "1900-03-01", "9999-12-31"}
)

// forms are the ways to write a value of each type, in which <type> stands for an
// operand and <any> for operands of one random type.
var forms = map[expression.Type][]string{
	expression.Integer: {
		"<integer> + <integer>", "<integer> - <integer>", "<integer> * <integer>", "- <integer>", "abs(<integer>)", "round(<integer>, 1)",
		"length(<string>)", "hour(<timestamp>)", "extract(minute from <timestamp>)", "year(<time>)", "month(<time>)", "day(<time>)", "day_of_week(<time>)",
	},
	expression.Decimal: {
		"<decimal> + <number>", "<number> - <decimal>", "<decimal> * <number>", "<number> * <decimal>", "<number> / <number>",
		"<decimal> / <decimal>", "- <decimal>", "abs(<decimal>)", "round(<decimal>)", "round(<decimal>, 2)", "round(<decimal>, 8)",
		"coalesce(<integer>, <decimal>)", "case when <boolean> then <decimal> else <integer> end", "least(<number>, <decimal>)",
		"nullif(<integer>, <decimal>)",
	},
	expression.String: {
		"lower(<string>)", "upper(<string>)", "trim(<string>)", "substr(<string>, 2)", "substr(<string>, 1, 2)", "substr(<string>, 3, 1)",
		"<string> || <string>", "<integer> || <string> || <date>",
	},
	expression.Boolean: {
		"<any> = <any>", "<any> != <any>", "<any> < <any>", "<any> <= <any>", "<any> > <any>", "<any> >= <any>", "<number> = <number>",
		"<number> < <number>", "<boolean> = <boolean>", "<any> in (<any>, <any>)", "<number> not in (<number>, <number>)", "<any> is null",
		"<any> is not null", "<any> between <any> and <any>", "<number> not between <number> and <number>", "not <boolean>",
		"<boolean> and <boolean>", "<boolean> or <boolean> or <boolean>", "<float> >= 0.1",
	},
	expression.Date:      {"date(<time>)"},
	expression.Timestamp: {"date_trunc('hour', <timestamp>)"},
	expression.Float:     {"coalesce(<float>, 0.1)"},
}

// choices give a value of the type of <same>.
var choices = []string{
	"case when <boolean> then <same> end", "case when <boolean> then <same> when <boolean> then null else <same> end",
	"case <any> when <any> then <same> when <any> then <same> else <same> end", "coalesce(<same>, <same>, <same>)", "nullif(<same>, <same>)",
	"least(<same>, <same>)", "greatest(<same>, <same>, <same>)",
}

// orderedTypes leaves out boolean, and repeats the types that have the most to get wrong.
var orderedTypes = []expression.Type{
	expression.Decimal, expression.Decimal, expression.Decimal, expression.Integer, expression.Integer, expression.String,
	expression.String, expression.Date, expression.Timestamp, expression.Float,
}

type dice struct{ *rand.Rand }

func pick[T any](d dice, items []T) T { return items[d.IntN(len(items))] }

// expression writes a random expression that nests to at most that depth.
func (d dice) expression(t expression.Type, depth int) string {
	form := pick(d, forms[t])
	if d.IntN(len(forms[t])+4) < 3 {
		form = pick(d, choices)
		if t == expression.Boolean {
			form = pick(d, choices[:len(choices)-2])
		}
	}
	kinds := map[string]expression.Type{"same": t, "any": pick(d, orderedTypes)}
	return placeholder.ReplaceAllStringFunc(form, func(found string) string {
		kinds["number"] = pick(d, []expression.Type{expression.Integer, expression.Decimal})
		kinds["time"] = pick(d, []expression.Type{expression.Timestamp, expression.Timestamp, expression.Date})
		kind, ok := kinds[strings.Trim(found, "<>")]
		if !ok {
			kind = expression.Type(strings.Trim(found, "<>"))
		}
		if depth > 1 && d.IntN(2) == 0 {
			return "(" + d.expression(kind, depth-1) + ")"
		}
		return d.leaf(kind)
	})
}

func (d dice) leaf(t expression.Type) string {
	// A float has no literal of its own.
	if t != expression.Float && d.IntN(4) == 0 {
		return (&expression.Node{Op: expression.Literal, Type: t, Value: d.value(t)}).String()
	}
	for {
		if f := pick(d, fields); f.Type == contract.Type(t) {
			return strconv.Quote(f.Name)
		}
	}
}

// value is an awkward value, with a date as its midnight.
func (d dice) value(t expression.Type) any {
	switch t {
	case expression.Integer:
		if d.IntN(3) == 0 {
			return d.Int64N(2000) - 1000
		}
		return pick(d, integers)
	case expression.Decimal:
		if d.IntN(2) == 0 {
			return decimal.New(d.Int64()>>d.IntN(60)*pick(d, []int64{1, -1}), -9)
		}
		return decimal.RequireFromString(pick(d, decimals))
	case expression.String:
		return pick(d, texts)
	case expression.Float:
		return pick(d, floats)
	case expression.Boolean:
		return d.IntN(2) == 0
	case expression.Date:
		day, _ := time.Parse(time.DateOnly, pick(d, days))
		return day
	}
	change, _ := time.Parse(time.RFC3339, pick(d, clockChanges))
	return change.Add(time.Duration(d.IntN(13)-6)*15*time.Minute + pick(d, []time.Duration{0, -time.Microsecond, 61500 * time.Millisecond}))
}

// Package rowmaker makes up the values of a contract's rows, and stores them as its source would.
package rowmaker

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// Inventor makes up values that keep a contract's rules.
type Inventor struct {
	*rand.Rand
	C     *contract.Contract
	Rules *reference.Rules
	// Used holds the values that each field has had.
	Used map[*contract.Field][]contract.Value
	// NamedValues remembers the answers of named.
	NamedValues map[*contract.Field][]contract.Value
}

// NewInventor returns an inventor whose choices a seed fixes.
func NewInventor(c *contract.Contract, seed uint64) *Inventor {
	return &Inventor{
		Rand: rand.New(rand.NewPCG(seed, 0)), C: c, Rules: reference.New(c),
		Used: map[*contract.Field][]contract.Value{}, NamedValues: map[*contract.Field][]contract.Value{},
	}
}

var usualStart = time.Date(2026, 5, 1, 0, 0, 0, 0, time.UTC)

// FirstDay returns a date around which the contract allows events, and its models take them.
func (v *Inventor) FirstDay() contract.Day {
	start := v.startWithinConditions(max(contract.DayOf(usualStart), v.C.Time.Earliest+30))
	for _, m := range v.C.Models {
		// Only the days from there on are built, and late rows try those before.
		if m.Inherit != nil && m.Inherit.Before.UTC().Year() < scenario.FarFuture-10 {
			start = max(start, m.Inherit.Before)
		}
	}
	if event := v.C.Time.Event; event.Min != nil {
		start = max(start, v.DateOf(event.Min)+3)
	}
	if event := v.C.Time.Event; event.Max != nil {
		start = min(start, v.DateOf(event.Max)-30)
	}
	return start
}

// Pick returns any one of the items.
func Pick[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

// OneIn is true with a chance of one in n.
func (v *Inventor) OneIn(n int) bool { return v.IntN(n) == 0 }

// Contains reports whether a value, which may be null, is listed.
func Contains(values []contract.Value, value contract.Value) bool {
	return slices.ContainsFunc(values, func(other contract.Value) bool { return typed.Compare(value, other) == 0 })
}

// Fresh returns a valid value that the field has not had, as long as there is
// one. It is nil only if the field's rules allow nothing.
func (v *Inventor) Fresh(f *contract.Field) (valid contract.Value) {
	const attempts, enoughRepeats = 200, 12
	for attempt, repeats := 0, 0; attempt < attempts && repeats < enoughRepeats; attempt++ {
		// Narrow limits need a narrow spread, and many keys a wide one.
		value := v.Candidate(f, Pick(v.Rand, 0, len(v.Used[f])+attempt, len(v.Used[f])+attempt))
		if !v.Allows(f, value) {
			continue
		}
		if valid = value; !Contains(v.Used[f], value) {
			v.Used[f] = append(v.Used[f], value)
			break
		}
		repeats++
	}
	return valid
}

// Allows reports whether a field can have a value in a valid row of the input.
func (v *Inventor) Allows(f *contract.Field, value contract.Value) bool {
	return value != "" && len(v.Rules.Breaches(f, value)) == 0 && v.IsInput(f, value) && !slices.Contains(f.MissingValues, typed.Text(value))
}

// IsInput reports whether a value lets its row meet source.where.
func (v *Inventor) IsInput(f *contract.Field, value contract.Value) bool {
	return !slices.ContainsFunc(v.C.Source.Where, func(clause contract.Clause) bool {
		return clause.Field == f && Contains(clause.Values, value) == clause.Not
	})
}

// Common returns one of a few valid values, so that rows fall into groups and
// conditions go both ways.
func (v *Inventor) Common(f *contract.Field) contract.Value {
	const few = 3
	if named := v.Named(f); len(named) > 0 && v.OneIn(2) {
		return Pick(v.Rand, named...)
	}
	if len(v.Used[f]) < max(few, len(f.Values)) {
		return v.Fresh(f)
	}
	return Pick(v.Rand, v.Used[f][:max(few, len(f.Values))]...)
}

// Named returns the valid values of a field that a model's conditions name. For
// a condition that is worked out from the field, they are those around its constants.
func (v *Inventor) Named(f *contract.Field) []contract.Value {
	values, isKnown := v.NamedValues[f]
	if isKnown {
		return values
	}
	for _, m := range v.C.Models {
		clauses := m.Where
		for _, measure := range m.Measures {
			clauses = slices.Concat(clauses, measure.Where, measure.NegateWhen)
		}
		for _, clause := range conjuncts(clauses) {
			if clause.Field == f {
				values = append(values, clause.Values...)
			} else if slices.Contains(restsOn(clause), f) && (clause.Expr != nil || clause.Field.Expr != nil) {
				for _, literal := range literals(clause) {
					values = append(values, around(f, literal)...)
				}
			}
		}
	}
	values = slices.DeleteFunc(values, func(value contract.Value) bool { return value == nil || !v.Allows(f, value) })
	v.NamedValues[f] = values
	return values
}

// Candidate returns a value that is likely to be valid. A higher n spreads wider.
func (v *Inventor) Candidate(f *contract.Field, n int) contract.Value {
	for _, clause := range v.C.Source.Where {
		if clause.Field == f && !clause.Not {
			if value := Pick(v.Rand, clause.Values...); value != nil {
				return value
			}
		}
	}
	switch {
	case len(f.Values) > 0:
		return Pick(v.Rand, f.Values...)
	case f.Pattern != "":
		return v.matching(f.Pattern)
	case f.Type == contract.Boolean:
		return v.OneIn(2)
	case f.Sensitive && f.Min == nil && f.Max == nil:
		return marked(f, n)
	case f.Type == contract.JSON:
		return fmt.Sprintf(Pick(v.Rand, `{"n":%d}`, `[%d,"x"]`), n)
	case f.Type == contract.String:
		prefix, _ := f.Min.(string)
		// These sort one way by their bytes and another way in most collations.
		return fmt.Sprint(prefix, Pick(v.Rand, "a", "B", "é", "_"), n)
	}
	steps := int64(v.IntN(4 + 4*n))
	switch {
	case f.Min != nil:
		return Step(f, f.Min, steps, v.OneIn(4))
	case f.Max != nil:
		return Step(f, f.Max, -steps, v.OneIn(4))
	}
	origin := map[contract.Type]contract.Value{
		contract.Integer: int64(-1), contract.Decimal: decimal.New(-1, 0), contract.Float: -1.0,
		contract.Date: contract.DayOf(usualStart), contract.Timestamp: usualStart,
	}
	return Step(f, origin[f.Type], steps, v.OneIn(4))
}

// Step moves a value of an ordered type by n steps, the type's smallest if fine.
func Step(f *contract.Field, value contract.Value, n int64, fine bool) contract.Value {
	switch value := value.(type) {
	case int64:
		return value + n
	case decimal.Decimal:
		if f != nil && f.Round != nil && (fine || *f.Round < 2) {
			return value.Add(decimal.New(n, -int32(*f.Round)))
		} else if fine {
			return value.Add(decimal.New(n, -typed.Scale))
		}
		return value.Add(decimal.New(35*n, -2))
	case float64:
		if fine {
			return value + float64(n)*max(math.Abs(value), 1)/(1<<20)
		}
		return value + float64(n)/4
	case contract.Day:
		return value + contract.Day(n)
	case time.Time:
		if fine {
			return value.Add(time.Duration(n) * max(f.Epoch, time.Microsecond))
		}
		return value.Add(time.Duration(n) * time.Hour)
	}
	return value
}

// matching returns a text that a pattern is likely to match.
func (v *Inventor) matching(pattern string) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	var text strings.Builder
	v.spell(parsed, &text)
	return text.String()
}

func (v *Inventor) spell(re *syntax.Regexp, text *strings.Builder) {
	const spare = 4 // repeats beyond the least
	times := 1
	switch re.Op {
	case syntax.OpLiteral:
		text.WriteString(string(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		text.WriteRune(v.among([]rune{'a', 'z'}))
	case syntax.OpCharClass:
		if len(re.Rune) > 0 {
			text.WriteRune(v.among(re.Rune))
		}
	case syntax.OpAlternate:
		v.spell(Pick(v.Rand, re.Sub...), text)
		return
	case syntax.OpQuest:
		times = v.IntN(2)
	case syntax.OpStar:
		times = v.IntN(spare)
	case syntax.OpPlus:
		times = 1 + v.IntN(spare)
	case syntax.OpRepeat:
		if times = re.Min + v.IntN(spare); re.Max >= 0 {
			times = min(times, re.Max)
		}
	default:
	}
	for range times {
		for _, part := range re.Sub {
			v.spell(part, text)
		}
	}
}

// among returns a character from pairs of bounds, a visible one if it finds one.
func (v *Inventor) among(bounds []rune) (r rune) {
	for range 20 {
		at := 2 * v.IntN(len(bounds)/2)
		if r = bounds[at] + v.Int32N(min(bounds[at+1]-bounds[at]+1, 96)); unicode.IsPrint(r) {
			break
		}
	}
	return r
}

// marked makes up a sensitive field's value in such a way that a test can recognize it wherever it leaks.
func marked(f *contract.Field, n int) contract.Value {
	number, moment := int64(77717000+n), time.Date(1977, 1, 1+n%365, 0, 0, 0, 0, time.UTC)
	return map[contract.Type]contract.Value{
		contract.String: fmt.Sprint("secret", number), contract.JSON: fmt.Sprintf(`{"secret":%d}`, number),
		contract.Integer: number, contract.Decimal: decimal.New(number, 0), contract.Float: float64(number),
		contract.Date: contract.DayOf(moment), contract.Timestamp: moment,
	}[f.Type]
}

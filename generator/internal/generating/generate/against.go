package generate

import (
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// against plans the test that compares final days with another system's totals.
// A gap is a sum of both sides with theirs negated, because subtracting
// decimals loses a digit on Spark.
type against struct{ *contract.Against }

func (a against) Model() string { return a.Against.Model.Name }

func (a against) Relation() string { return relationCall(a.Ref, a.Source, a.Table) }

func (a against) OurDay() string { return column(a.Against.Model.Day).Arg() }

func (a against) TheirDay() string { return column(a.Day).Arg() }

// each collects what a function gives for every measure, told the names of the
// columns for its gap and for the other system's figure.
func (a against) each(items func(pair contract.AgainstMeasure, gap, theirs string) []string) []string {
	var all []string
	for i, pair := range a.Measures {
		handle := handleOf(pair.Measure.Name, i)
		all = append(all, items(pair, "_gap_"+handle, "_their_"+handle)...)
	}
	return all
}

func (a against) OurItems() []string {
	return append([]string{as(column(a.Against.Model.Day).SQL(), "_day")},
		a.each(func(pair contract.AgainstMeasure, gap, theirs string) []string {
			return []string{as(cast(column(pair.Measure.Name), "decimal").SQL(), gap), as("null", theirs)}
		})...)
}

func (a against) TheirItems() []string {
	return append([]string{as(column(a.Day).SQL(), "_day")},
		a.each(func(pair contract.AgainstMeasure, gap, theirs string) []string {
			value := cast(column(pair.Column), "decimal").SQL()
			return []string{as("-"+value, gap), as(value, theirs)}
		})...)
}

func (a against) TotalItems() []string {
	return a.each(func(_ contract.AgainstMeasure, gap, theirs string) []string {
		return []string{as("coalesce(sum("+gap+"), 0)", gap), as("coalesce(sum("+theirs+"), 0)", theirs)}
	})
}

func (a against) Gaps() []string {
	return a.each(func(_ contract.AgainstMeasure, gap, theirs string) []string { return []string{gap, theirs} })
}

// Message continues the item that names the day.
func (a against) Message() string {
	return as(strings.Join(a.each(func(pair contract.AgainstMeasure, gap, _ string) []string {
		return []string{"|| " + textLiteral(" "+pair.Measure.Name+" by ").SQL(), "|| " + cast(plain(gap), "string").SQL()}
	}), "\n"), "message")
}

func (a against) Differs() string {
	return strings.Join(a.each(func(_ contract.AgainstMeasure, gap, theirs string) []string {
		if a.Relative {
			return []string{exceeds("abs("+gap+")", "abs("+theirs+")", a.Tolerance)}
		}
		return []string{"abs(" + gap + ") > " + literal(a.Tolerance)}
	}), "\nor ")
}

package generate

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// This file plans the steps from stored rows to rows with computed and looked-up fields.
// Fields that need no lookup are computed first, then the lookups are joined, and then
// the rest is computed.

// input is where a model's select takes its rows from.
type input struct {
	Relation, Rows string // Jinja expressions; Rows picks those of one run
	Where    contract.Condition
	Steps    []step
}

// step adds some columns to those of the step before it.
type step struct {
	Name, From string
	Computed   []computedColumn
	LookedUp   []*contract.Field
	Lookups    []string
}

type computedColumn struct {
	Column quoted
	SQL    string
}

// HasWhere reports whether the select that reads the input has anything left to filter.
func (in input) HasWhere() bool { return len(in.Where) > 0 || len(in.Steps) == 0 }

// Last names the step that has every column.
func (in input) Last() string { return in.Steps[len(in.Steps)-1].Name }

// stepsTo gives the steps that add some derived fields to input_rows. The fields are in an
// order in which each comes after those that it uses.
func stepsTo(fields []*contract.Field) []step {
	var early, late []layered
	joined := step{Name: "looked_up_rows"}
	for _, f := range fields {
		switch {
		case f.Lookup != nil:
			joined.LookedUp, joined.Lookups = append(joined.LookedUp, f), distinct(append(joined.Lookups, f.Lookup.Name))
		case f.NeedsLookup():
			late = append(late, layered{f.Name, f.Expr})
		case f.Expr != nil:
			early = append(early, layered{f.Name, f.Expr})
		}
	}
	steps := layers(early)
	if joined.LookedUp != nil {
		steps = append(steps, joined)
	}
	return chained("input_rows", "computed_rows", append(steps, layers(late)...))
}

// layered is a named expression that may use those before it.
type layered struct {
	name string
	expr *contract.Expr
}

// layers puts each expression in the first step after all that it uses, because not
// every warehouse lets a select use its own aliases.
func layers(all []layered) (steps []step) {
	after := map[string]int{}
	for _, item := range all {
		depth := 0
		for _, name := range item.expr.Tree.Names() {
			depth = max(depth, after[name])
		}
		if after[item.name] = depth + 1; depth == len(steps) {
			steps = append(steps, step{})
		}
		steps[depth].Computed = append(steps[depth].Computed, computedColumn{column(item.name), expressionSQL(item.expr, item.expr.Zone, column)})
	}
	return steps
}

// chained names the steps that have no name, and makes each read the one before.
func chained(from, name string, steps []step) []step {
	count := 0
	for i := range steps {
		if steps[i].Name == "" {
			if count++; count == 1 {
				steps[i].Name = name
			} else {
				steps[i].Name = fmt.Sprint(name, "_", count)
			}
		}
		steps[i].From, from = from, steps[i].Name
	}
	return steps
}

// The shared macros get each expression as one piece of SQL, from the contract's own macro.
// There a computed field stands for its expression, unless a join lies between the two.

// variableOf names the Jinja variable that holds a computed field's SQL.
func variableOf(name string) string {
	if plainName.MatchString(name) {
		return "computed_" + name
	}
	return fmt.Sprintf("computed_%.4x", sha256.Sum256([]byte(name)))
}

// inlining gives the SQL of a field in an expression that is evaluated before the joins or after them.
func inlining(fields []*contract.Field, isAfterJoins bool) func(name string) quoted {
	return func(name string) quoted {
		if slices.ContainsFunc(fields, func(f *contract.Field) bool { return f.Name == name && f.Expr != nil && f.NeedsLookup() == isAfterJoins }) {
			return quoted{text: variableOf(name), IsJinja: true}
		}
		return column(name)
	}
}

// derivedField is a computed or looked-up field in the contract's own macro.
type derivedField struct{ *contract.Field }

func (f derivedField) Variable() string { return variableOf(f.Name) }

func (f derivedField) SQL() string {
	return expressionSQL(f.Expr, f.Expr.Zone, inlining(f.Expr.Fields, f.NeedsLookup()))
}

func derivedAmong(fields ...*contract.Field) []*contract.Field {
	return slices.DeleteFunc(contract.Closure(fields...), func(f *contract.Field) bool { return !f.IsDerived() })
}

// DerivedFields lists them in an order in which each comes after those that it uses.
func (p *plan) DerivedFields() []derivedField {
	return mapped(derivedAmong(p.Derived()...), func(f *contract.Field) derivedField { return derivedField{f} })
}

// lookup is a lookup as the templates see it.
type lookup struct {
	*contract.Lookup
	Contract *plan
}

func (p *plan) OwnLookups() []lookup {
	return mapped(p.Lookups, func(l *contract.Lookup) lookup { return lookup{l, p} })
}

// Matched gives the SQL of a row's side of a match, as a Jinja expression.
func (l lookup) Matched(f *contract.Field) string { return inlining(l.Uses(), true)(f.Name).Jinja() }

// Needs lists the derived fields that a row needs to find its match.
func (l lookup) Needs() []*contract.Field { return derivedAmong(l.Uses()...) }

func (l lookup) HasOddNames() bool { return l.Contract.needsNameMapping() }

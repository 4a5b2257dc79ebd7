package generate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// ledger plans the ledger. Its columns are the same for every contract, so that
// it can follow a changed contract without a full refresh.
type ledger struct{ p *plan }

func (p *plan) LedgerTable() table {
	var hooks []string
	if p.canHold() {
		hooks = []string{`post_hook="{{ tidemark_log_hold() }}"`}
	}
	return p.newTable("_slot", nil, p.Relations[contract.Ledger].Config, hooks...)
}

// filters gives each distinct `where` of a model: its id, and the SQL that
// gives that id to the rows that meet it.
func (l ledger) filters() (ids, items []string) {
	for _, m := range l.p.models() {
		if id := m.filter(); id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
			items = append(items, whenElse("'"+id+" '", "''", clauses(m.Where)...))
		}
	}
	return ids, items
}

// Definition lists the filters, so that a model can see that its own is counted.
func (l ledger) Definition() string {
	ids, _ := l.filters()
	return strings.Join(append([]string{l.p.Definition}, ids...), " ")
}

// weight multiplies a row's checksum by which amounts it owns, so that a day's
// version changes when an amount moves to another row.
func (l ledger) weight(ownsWhen string) string {
	parts := []string{"1"}
	for i, f := range l.p.perFields() {
		parts = append(parts, whenElse(fmt.Sprint(2<<i), "0", l.p.ownsColumn(f)+ownsWhen))
	}
	return joined(parts, "+")
}

func (l ledger) ownerColumns() []string {
	if !l.p.Replaceable {
		return nil
	}
	return mapped(l.p.perFields(), l.p.ownsColumn)
}

func (l ledger) RowItems() []string {
	p := l.p
	_, filters := l.filters()
	if len(filters) == 0 {
		filters = []string{"''"}
	}
	// Null tells tidemark_deferred_days that no row can replace another.
	hasVersions, replacedOn := cast(plain("null"), "boolean").SQL(), cast(plain("null"), "date").SQL()
	if p.Replaceable {
		hasVersions, replacedOn = "_has_versions", "_replaced_on"
	}
	if len(p.perFields()) > 0 {
		// Any row may gain or lose its group's amount, so no day may be deferred.
		hasVersions = "_is_accepted"
		if p.Replaceable {
			hasVersions = "_is_accepted or _has_versions"
		}
	}
	breaksGrain, amount := "false", "0"
	if len(p.Grain.Unique) > 0 {
		breaksGrain = "_breaks_grain"
	}
	if p.OnViolation.HoldAmount != nil {
		amount = "_amount"
	}
	items := slices.Concat(
		[]string{"_arrival_date", "_day", "_is_accepted", "_is_duplicate", "_reasons", "_state", "_checksum"},
		l.ownerColumns(),
		[]string{
			as(hasVersions, "has_versions"), as(replacedOn, "replaced_on"), as(breaksGrain, "breaks_grain"),
			as(amount, "amount"), as(castSQL(strings.Join(filters, "\n|| "), "string"), "filters"),
		})
	if !p.Replaceable {
		items = append(items, as(l.weight(""), "weight"))
	}
	return items
}

func (l ledger) Group() []string {
	return append([]string{
		"_arrival_date", "_day", "_is_accepted", "_is_duplicate", "_reasons", "_state", "filters", "has_versions", "replaced_on",
	}, l.ownerColumns()...)
}

func (l ledger) GroupBy() string { return positions(len(l.Group())) }

func (l ledger) Contents() string {
	switch {
	case !l.p.Replaceable:
		return "contents"
	case len(l.ownerColumns()) == 0:
		return "checksums"
	}
	return "checksums * " + bracketed(l.weight(" < published_before"))
}

func (l ledger) NotWaived() string {
	waived := l.p.OnViolation.Waived
	if len(waived) == 0 {
		return ""
	}
	return among("_arrival_date", mapped(waived, func(d contract.Day) string { return literal(d) }), true)
}

// exceeds tests part / whole > share in whole numbers, so that it is exact.
func exceeds(part, whole string, share decimal.Decimal) string {
	fraction := share.Rat()
	return fmt.Sprintf("%s * %s > %s * %s", part, fraction.Denom(), whole, fraction.Num())
}

func (l ledger) HoldWhen() string {
	rules := l.p.OnViolation
	var tests []string
	if rules.HoldAbove != nil {
		tests = append(tests, exceeds("quarantined_rows", "input_rows", *rules.HoldAbove))
	}
	if rules.HoldAmount != nil {
		tests = append(tests, exceeds("quarantined_amount", "input_amount", rules.HoldAmount.Above))
	}
	if len(tests) > 0 && rules.MinRows > 1 {
		tests = []string{bracketed(allOf(fmt.Sprint("input_rows >= ", rules.MinRows), anyOf(tests...)))}
	}
	if len(l.p.Grain.Unique) > 0 {
		tests = append(tests, "grain_break_rows > 0")
	}
	return strings.Join(tests, "\nor ")
}

func (l ledger) Producer() string {
	producer := l.p.Contract.Owners.Producer
	if producer == "" {
		producer = "the producer"
	}
	return textLiteral(producer).Arg()
}

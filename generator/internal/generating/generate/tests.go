package generate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flosch/pongo2/v6"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// test is one singular test of a contract.
type test struct {
	Severity     string
	ReadsHistory bool

	name, template string
	tags           []string
	context        pongo2.Context
}

func (t test) Options() []string {
	if t.ReadsHistory {
		return []string{
			"tags=" + jinjaList(append(slices.Clone(t.tags), "tidemark_history")),
			"enabled=tidemark_flag_var('tidemark_full_history')",
		}
	}
	return []string{"tags=" + jinjaList(t.tags)}
}

func (p *plan) tags() []string { return distinct(append([]string{"tidemark", p.Name}, p.Tags...)) }

func (p *plan) tests() []test {
	var tests []test
	add := func(applies bool, template, severity string, context pongo2.Context) {
		if applies {
			tests = append(tests, test{
				Severity: severity, name: p.Name + "_" + template, template: template, tags: p.tags(), context: context,
			})
		}
	}
	for _, m := range p.DayModels() {
		add(true, "reconciliation", p.Reconcile.Severity, pongo2.Context{"m": m, "recon": reconciliation{p, m}})
		tests[len(tests)-1].name = m.Name + "_reconciliation"
	}
	add(true, "conservation", p.Reconcile.Severity, nil)
	add(true, "arrival_times", "warn", nil)
	add(true, "unknown_fields", "warn", nil)
	add(true, "differing_copies", "warn", pongo2.Context{"copies": copies{p}})
	add(true, "stale_days", "warn", nil)
	add(true, "final_days", "warn", nil)
	add(p.canHold(), "hold", "error", nil)
	add(len(p.Grain.Unique) > 0, "grain", "error", pongo2.Context{"grain": grain{p.Grain.Unique}, "ledger": ledger{p}})
	add(p.Time.LateWithin > 0, "lateness", "warn", nil)
	add(p.Time.MaxSilence > 0, "silence", "warn", nil)
	add(p.Reconcile.Against != nil, "against", p.Reconcile.Severity, pongo2.Context{"against": against{p.Reconcile.Against}})
	if p.Delivery.RedeliveryWithin > 0 {
		add(true, "repeats", "warn", nil)
		history := tests[len(tests)-1]
		history.name, history.ReadsHistory = history.name+"_history", true
		tests = append(tests, history)
	}
	return tests
}

// describeValues is the SQL for text such as "order_id o10, event_type refund".
func describeValues(fields []*contract.Field) string {
	var parts []string
	for i, f := range fields {
		label, value := f.Name+" ", cast(column(f.Name), "string").SQL()
		if i > 0 {
			label = ", " + label
		}
		if f.Sensitive {
			value = "'***'"
		}
		parts = append(parts, textLiteral(label).SQL()+" || "+value)
	}
	return strings.Join(parts, "\n|| ")
}

func (p *plan) KeyText() string { return describeValues(p.Grain.Key) }

// known lists the top-level names that the contract reads or ignores.
func (p *plan) known(inPayload bool) []string {
	var known []string
	for _, f := range p.fields {
		for _, origin := range f.origins() {
			if origin.InPayload == inPayload {
				known = append(known, origin.Path[0])
			}
		}
	}
	return append(known, p.Source.Ignore...)
}

func (p *plan) KnownKeys() []string {
	return mapped(distinct(p.known(true)), func(key string) string { return textLiteral(key).SQL() })
}

func (p *plan) KnownColumns() []string {
	known := append(p.known(false), p.Time.Arrival)
	if p.Source.Partition != nil {
		known = append(known, p.Source.Partition.Column)
	}
	return mapped(distinct(mapped(known, strings.ToLower)), jinjaString)
}

func (p *plan) IsLate() string {
	event := column(p.Time.Event.Name).Arg()
	if p.Time.Event.Type == contract.Date {
		return fmt.Sprintf("%s\n    - %s - 1 > %d",
			call("day_number", "'_arrival_date'").SQL(), call("day_number", event).SQL(), p.Time.LateWithin/day)
	}
	return fmt.Sprintf("%s\n    - %s > %d",
		call("micros", "'_arrived_at'").SQL(), call("micros", event).SQL(), p.Time.LateWithin.Microseconds())
}

// copies plans the test for copies that differ.
type copies struct{ p *plan }

// Group holds what copies share when nothing but their contents ranks them.
func (c copies) Group() []string {
	switch delivery := c.p.Delivery; {
	case delivery.Sequence != nil:
		return distinct(append(c.p.KeyColumns(), columnsOf(delivery.Sequence)...))
	case delivery.Keep == contract.KeepLatest:
		return append(c.p.KeyColumns(), "_arrived_at")
	}
	return c.p.KeyColumns()
}

func (c copies) GroupBy() string { return positions(len(c.Group())) }

func (c copies) Columns() []string { return distinct(append(c.Group(), columnsOf(c.p.Fields)...)) }

// grain plans the test for repeated values of grain.unique.
type grain struct{ unique []*contract.Field }

func (g grain) Columns() []string { return columnsOf(g.unique) }

func (g grain) GroupBy() string { return positions(len(g.unique)) }

func (g grain) Text() string { return describeValues(g.unique) }

func (g grain) Shown() []string {
	return mapped(g.unique, func(f *contract.Field) string {
		if f.Sensitive {
			return as("'***'", column(f.Name).SQL())
		}
		return column(f.Name).SQL()
	})
}

func distinct(items []string) []string {
	var kept []string
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

package generate

import (
	"fmt"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// model is one of the contract's models as the templates see it.
type model struct {
	*contract.Model
	p *plan
}

func (p *plan) models() []model {
	return mapped(p.Models, func(m *contract.Model) model { return model{Model: m, p: p} })
}

// DayModels are the models that are replaced a day at a time.
func (p *plan) DayModels() []model {
	return slices.DeleteFunc(p.models(), func(m model) bool { return m.Kind == contract.Batch })
}

func (m model) Definition() string { return m.p.ModelFingerprint(m.Model) }

func (m model) IsRunning() bool { return m.Kind == contract.Running }

func (m model) HasPartials() bool { return m.p.HasPartials(m.Model) }

func (m model) Partials() string { return m.PartialsName() }

// filter identifies the model's `where` in the ledger; empty if it has none.
func (m model) filter() string {
	if len(m.Where) == 0 {
		return ""
	}
	return m.Where.Fingerprint()
}

func (m model) Day() string { return column(m.Model.Day).SQL() }

func (m model) DayArgument() string { return column(m.Model.Day).Arg() }

func (m model) BatchDay() string { return column(m.From.Day).SQL() }

func (m model) BatchDayArgument() string { return column(m.From.Day).Arg() }

func (m model) AndWhere() string { return prefixedLines("and ", clauses(m.Where)) }

// AndWhereOrDeleted passes delete markers, which lack the fields to be tested.
func (m model) AndWhereOrDeleted() string {
	if len(m.Where) == 0 || len(m.p.Delivery.DeleteWhen) == 0 {
		return m.AndWhere()
	}
	return "and " + anyOf("_is_delete", bracketed(allOf(clauses(m.Where)...)))
}

func (m model) SameKey() string {
	return allOf(equalities("offered", "previous_rows", m.p.KeyColumns())...)
}

func (m model) Table() table {
	partition, cluster := m.Model.Day, contract.FieldNames(m.By)
	if !m.HasMeasures() {
		cluster = contract.FieldNames(m.p.Grain.Key)
	}
	if m.Kind == contract.Batch {
		partition = "_slot"
	}
	return m.p.newTable(partition, cluster, m.Config, `post_hook="{{ tidemark_clear_empty_days('`+partition+`') }}"`)
}

// partialsConfig puts the partials where the intake is: both are internal.
func (m model) partialsConfig() map[string]any {
	config := map[string]any{}
	for _, key := range []string{"schema", "database", "file_format"} {
		if value, given := m.p.Relations[contract.Intake].Config[key]; given {
			config[key] = value
		}
	}
	return config
}

func (m model) PartialsTable() table {
	return m.p.newTable("_arrival_date", []string{"_day"}, m.partialsConfig())
}

// versionArguments say which rows a day of this model is made from.
func (m model) versionArguments() []string {
	arguments := []string{"definition=" + jinjaString(m.Definition())}
	if id := m.filter(); id != "" {
		arguments = append(arguments, "filter="+jinjaString(id))
	}
	if m.IsRunning() {
		arguments = append(arguments, "cumulative=true")
	}
	return arguments
}

func (m model) StateArguments() []string {
	return append([]string{"ledger", relationCall(m.Name, "", "")}, m.versionArguments()...)
}

func (m model) TouchedArguments() []string {
	arguments := []string{jinjaString(m.p.Name)}
	if m.Lookback != nil {
		arguments = append(arguments, fmt.Sprint("lookback=", *m.Lookback))
	}
	if name := m.p.Names.Intake; name != m.p.Name+"_intake" {
		arguments = append(arguments, "intake="+jinjaString(name))
	}
	if name := m.p.Names.Ledger; name != m.p.Name+"_ledger" {
		arguments = append(arguments, "ledger="+jinjaString(name))
	}
	if m.HasPartials() {
		arguments = append(arguments, "partials="+relationCall(m.Partials(), "", ""))
	}
	return append(arguments, m.versionArguments()...)
}

func (m model) BatchArguments() []string {
	arguments := []string{
		relationCall(m.p.Names.Intake, "", ""), relationCall(m.p.Names.Ledger, "", ""),
		"definition=" + jinjaString(m.Definition()), "consumers=" + jinjaList(m.Consumers),
	}
	if m.p.Replaceable {
		arguments = append(arguments, "replaceable=true")
	}
	if id := m.filter(); id != "" {
		arguments = append(arguments, "filter="+jinjaString(id))
	}
	return arguments
}

func (m model) template() string {
	if m.HasMeasures() {
		return "models/totals.sql"
	}
	return "models/" + string(m.Kind) + ".sql"
}

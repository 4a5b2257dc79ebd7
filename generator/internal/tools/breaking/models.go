package breaking

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

func (s scope) models() {
	for _, old := range s.old.Models {
		if m := s.new.Model(old.Name); m != nil {
			s.item("models", m.Name).compareModel(old, m)
		} else {
			s.item("models", old.Name).reportItem(modelRemoved, "is removed")
		}
	}
	for _, m := range s.new.Models {
		if s.old.Model(m.Name) == nil {
			s.item("models", m.Name).reportItem(modelAdded, "is new")
		}
	}
}

func (s scope) compareModel(before, after *contract.Model) {
	s.differ(modelRegrained, "kind", string(before.Kind), string(after.Kind))
	s.fieldSet(modelRegrained, "by", before.By, after.By)
	s.differ(columnRenamed, "day", before.Day, after.Day)
	s.description(before.Description, after.Description)
	s.condition(modelRefiltered, "where", before.Where, after.Where)
	s.differ(settingChanged, "from", batch(before), batch(after))
	s.differ(settingChanged, "consumers", set(before.Consumers), set(after.Consumers))

	narrowed := after.Lookback != nil && (before.Lookback == nil || *after.Lookback < *before.Lookback)
	s.differ(either(narrowed, lookbackNarrowed, settingChanged), "lookback", lookback(before), lookback(after))
	s.placement(relationMoved, before.Relation, after.Relation)
	s.measures(before.Measures, after.Measures)
}

func batch(m *contract.Model) string {
	if m.From == nil {
		return ""
	}
	return m.From.Name
}

func lookback(m *contract.Model) string {
	if m.Lookback == nil {
		return ""
	}
	return days(*m.Lookback)
}

func (s scope) measures(before, after []*contract.Measure) {
	named := func(measures []*contract.Measure, name string) int {
		return slices.IndexFunc(measures, func(m *contract.Measure) bool { return m.Name == name })
	}
	for _, old := range before {
		inner, i := s.item("measures", old.Name), named(after, old.Name)
		if i < 0 {
			inner.reportItem(measureRemoved, "is removed")
			continue
		}
		m := after[i]
		inner.differ(measureRedefined, "agg", string(old.Agg), string(m.Agg))
		inner.oneField(measureRedefined, "field", old.Field, m.Field)
		inner.condition(measureRedefined, "where", old.Where, m.Where)
		inner.condition(measureRedefined, "negate_when", old.NegateWhen, m.NegateWhen)
		inner.description(old.Description, m.Description)
	}
	for _, m := range after {
		if named(before, m.Name) < 0 {
			s.item("measures", m.Name).reportItem(measureAdded, "is new")
		}
	}
}

func (s scope) relations() {
	for _, role := range contract.Roles {
		prefix := "relations." + string(role) + "."
		inner := scope{comparison: s.comparison, key: prefix, path: prefix}
		moved := relationMoved
		if role == contract.Intake || role == contract.Ledger {
			moved = either(role == contract.Intake && s.new.Source.Retention > 0, historyLeft, settingChanged)
		}
		before, after := s.old.Relations[role], s.new.Relations[role]
		inner.differ(moved, "name", before.Name, after.Name)
		inner.placement(moved, before, after)
	}
}

// addressConfig lists the dbt configs that say where in the warehouse a table is.
var addressConfig = []string{"alias", "schema", "dataset", "database", "project", "catalog"}

func (s scope) placement(moved *Rule, before, after contract.Relation) {
	s.differ(settingChanged, "folder", quoted(before.Folder), quoted(after.Folder))
	names := slices.AppendSeq(slices.Collect(maps.Keys(before.Config)), maps.Keys(after.Config))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		// fmt prints maps in key order.
		if fmt.Sprintf("%#v", before.Config[name]) != fmt.Sprintf("%#v", after.Config[name]) {
			s.report(either(slices.Contains(addressConfig, name), moved, settingChanged), "config", "%sconfig.%s changes", s.path, name)
		}
	}
}

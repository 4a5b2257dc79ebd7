package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// LocalLayout is a time with no offset, which a scenario reads in the contract's zone.
const LocalLayout = "2006-01-02 15:04:05.999999999"

// YAML returns the scenario as a file, without its expected values.
func (s *Scenario) YAML(c *contract.Contract) (string, error) {
	w := writer{c.Time.Zone}
	file := &yaml.Node{Kind: yaml.MappingNode}
	put(file, "format", w.scalar(formatVersion))
	put(file, "contract", w.scalar(c.Name))
	w.putSource(file, c, s)
	w.putInputs(file, c, s)
	runs := &yaml.Node{Kind: yaml.SequenceNode}
	for _, run := range s.Runs {
		runs.Content = append(runs.Content, w.run(run))
	}
	put(file, "runs", runs)

	text, err := yamldoc.Write(file)
	if err != nil {
		return "", fmt.Errorf("writing scenario %s: %w", s.Name, err)
	}
	return text, nil
}

type writer struct{ zone *time.Location }

// putSource adds the rows of all that one contract reads.
func (w writer) putSource(file *yaml.Node, c *contract.Contract, s *Scenario) {
	if len(s.Columns) > 0 {
		types := flow(yaml.MappingNode)
		for _, column := range s.Columns {
			put(types, column.Name, w.scalar(string(column.Type)))
		}
		put(file, "columns", types)
	}
	put(file, "rows", w.rows(Columns(c, s.Columns), s.Rows))
	lookups := &yaml.Node{Kind: yaml.MappingNode}
	for _, input := range LookupInputs(c) {
		if rows := s.Lookups[InputName(input)]; len(rows) > 0 {
			put(lookups, InputName(input), w.rows(input.Columns, rows))
		}
	}
	if len(lookups.Content) > 0 {
		put(file, "lookups", lookups)
	}
	if len(s.Against) > 0 {
		totals := &yaml.Node{Kind: yaml.SequenceNode}
		for _, row := range s.Against {
			node := flow(yaml.MappingNode)
			for i, column := range againstColumns(c.Reconcile.Against) {
				put(node, column.Name, w.scalar(row[i]))
			}
			totals.Content = append(totals.Content, node)
		}
		put(file, "against", totals)
	}
}

func flow(kind yaml.Kind) *yaml.Node { return &yaml.Node{Kind: kind, Style: yaml.FlowStyle} }

func put(mapping *yaml.Node, key string, value *yaml.Node) {
	mapping.Content = append(mapping.Content, writer{}.scalar(key), value)
}

func (w writer) scalar(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Value, node.Tag = value, "!!str"
		if strings.Contains(value, "\n") {
			node.Style = yaml.DoubleQuotedStyle
		}
	case float64:
		node.Value = strconv.FormatFloat(value, 'g', -1, 64)
	case time.Time:
		// An offset with seconds, from before standard time, cannot be written.
		if _, offset := value.In(w.zone).Zone(); offset%60 == 0 && value.Year() > 1 && value.Year() < 9999 {
			value = value.In(w.zone)
		}
		node.Value = value.Format(LocalLayout + "Z07:00")
	default:
		node.Value = typed.Text(value)
	}
	return node
}

func (w writer) rows(columns []target.Column, rows []Row) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, row := range rows {
		node := w.record(columns, row.Values)
		if !row.Readable.IsZero() {
			put(node, readableKey, w.scalar(row.Readable))
		}
		if !row.Erased.IsZero() {
			put(node, erasedKey, w.scalar(row.Erased))
		}
		list.Content = append(list.Content, node)
	}
	return list
}

func (w writer) record(columns []target.Column, raw rowrules.Raw) *yaml.Node {
	node := flow(yaml.MappingNode)
	for _, column := range columns {
		if value, given := raw[column.Name]; given {
			put(node, column.Name, w.value(column, value))
		}
	}
	return node
}

func (w writer) value(column target.Column, value any) *yaml.Node {
	switch value := value.(type) {
	case rowrules.Raw:
		return w.record(column.Members, value)
	case []any:
		list := flow(yaml.SequenceNode)
		for _, element := range value {
			list.Content = append(list.Content, w.value(column.Members[0], element))
		}
		return list
	case time.Time:
		switch column.Type {
		case "date":
			return w.scalar(contract.DayOf(value))
		case "datetime":
			return w.scalar(value.Format(LocalLayout))
		}
	}
	return w.scalar(value)
}

func (w writer) run(run Run) *yaml.Node {
	node := flow(yaml.MappingNode)
	put(node, "at", w.scalar(run.At))
	if len(run.Vars) > 0 {
		vars := flow(yaml.MappingNode)
		for _, name := range slices.Sorted(maps.Keys(run.Vars)) {
			put(vars, name, w.scalar(run.Vars[name]))
		}
		put(node, "vars", vars)
	}
	flag := func(key string, value, byDefault bool) {
		if value != byDefault {
			put(node, key, w.scalar(value))
		}
	}
	models := func(key string, names []string) {
		list := flow(yaml.SequenceNode)
		for _, name := range names {
			list.Content = append(list.Content, w.scalar(name))
		}
		if len(names) > 0 {
			put(node, key, list)
		}
	}
	flag("full_refresh", run.FullRefresh, false)
	flag("empty", run.Empty, false)
	models("select", run.Select)
	models("fail", run.Fail)
	models("fail_hooks", run.FailHooks)
	flag("tests", !run.SkipTests, true)
	if len(run.Damage) > 0 {
		put(node, "damage", w.damage(run.Damage))
	}
	if !run.RefBuilt.IsZero() {
		put(node, "ref_built", w.scalar(run.RefBuilt))
	}
	if !run.PrunedBefore.IsZero() {
		put(node, "pruned_before", w.scalar(run.PrunedBefore))
	}
	flag("source_empty", run.SourceEmpty, false)
	if run.ArrivalType != "" {
		put(node, "arrival_type", w.scalar(string(run.ArrivalType)))
	}
	flag("repair", run.Repair, false)
	flag("real_clock", run.RealClock, false)
	if run.Deploy != nil {
		node.HeadComment = "Deployed before this run: " + run.Deploy.Name
	}
	if run.During != "" {
		put(node, "during", w.scalar(run.During))
	}
	return node
}

func (w writer) damage(all []Damage) *yaml.Node {
	list := flow(yaml.SequenceNode)
	for _, damage := range all {
		node := flow(yaml.MappingNode)
		put(node, string(damage.Kind), w.scalar(damage.Table))
		if damage.Kind == target.Lose {
			put(node, "from", w.scalar(damage.From))
			put(node, "to", w.scalar(damage.To))
		}
		list.Content = append(list.Content, node)
	}
	return list
}

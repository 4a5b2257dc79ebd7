package summary

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/breaking"
)

const (
	mostNumbers = 50 // for each contract
	noRow       = "no row"
)

// difference is one figure that the two contracts give differently.
type difference struct{ fixture, relation, row, column, before, after string }

// figures holds a relation's values as text, by row and then by column.
type figures map[string]map[string]string

func (p *page) numbers(c *breaking.ContractReport) {
	p.add("\n### Numbers of %s\n\n", code(c.Name))
	found := differences(c)
	switch {
	case len(c.Fixtures) == 0:
		p.add("It has no fixtures to try the change on.\n")
		return
	case len(found) == 0:
		p.add("No number changes on the fixtures (%d tried).\n", len(c.Fixtures))
		return
	}
	var rows strings.Builder
	for _, d := range found[:min(len(found), mostNumbers)] {
		for _, text := range []string{d.fixture, d.relation, d.row, d.column, d.before, d.after} {
			rows.WriteString("| " + cell(text) + " ")
		}
		rows.WriteString("|\n")
	}
	p.add("| Fixture | Relation | Row | Column | Before | After |\n|---|---|---|---|--:|--:|\n%s", rows.String())
	if len(found) > mostNumbers {
		p.add("\n%d more numbers change.\n", len(found)-mostNumbers)
	}
}

// differences compares what both contracts have: a model or a column that comes
// or goes is among the changes already. Models come first, as users read those.
func differences(c *breaking.ContractReport) []difference {
	var inModels, inAudit []difference
	for _, f := range c.Fixtures {
		for _, m := range c.New.Models {
			if old := c.Old.Model(m.Name); old != nil && old.Kind != contract.SQL && m.Kind != contract.SQL && old.HasMeasures() == m.HasMeasures() {
				inModels = append(inModels, compare(f.Name, m.Name, modelFigures(c.Old, old, f.Before, c.NewName), modelFigures(c.New, m, f.After, c.NewName))...)
			}
		}
		inAudit = append(inAudit, compare(f.Name, c.New.Relations[contract.Audit].Name, auditFigures(f.Before), auditFigures(f.After))...)
	}
	return append(inModels, inAudit...)
}

func compare(fixture, relation string, before, after figures) (found []difference) {
	rows := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(rows)
	for _, row := range slices.Compact(rows) {
		was, is := before[row], after[row]
		columns := is
		if columns == nil {
			columns = was
		}
		for _, column := range slices.Sorted(maps.Keys(columns)) {
			inBoth := was[column] != "" && is[column] != ""
			if was == nil || is == nil || inBoth && was[column] != is[column] {
				found = append(found, difference{fixture, relation, row, column, cmp.Or(was[column], noRow), cmp.Or(is[column], noRow)})
			}
		}
	}
	return found
}

func auditFigures(b *reference.Rebuild) figures {
	hold := "none"
	if b.Hold != nil {
		hold = b.Hold.String()
	}
	return figures{"all dates": {
		"input_rows":       strconv.Itoa(len(b.Rows)),
		"accepted_rows":    strconv.Itoa(len(b.Accepted)),
		"quarantined_rows": strconv.Itoa(len(b.Quarantined)),
		"duplicate_rows":   strconv.Itoa(len(b.Duplicates)),
		"held from":        hold,
	}}
}

// modelFigures names a row of totals by its day and groups, and any other by its
// key, with a version's start. Fields go by their new names, so that a rename changes no number.
func modelFigures(c *contract.Contract, m *contract.Model, b *reference.Rebuild, newName func(*contract.Field) string) figures {
	table := b.Model(m)
	names, identifies := make([]string, len(table.Columns)), make([]bool, len(table.Columns))
	for i, column := range table.Columns {
		f := c.Field(column.Name)
		if names[i] = column.Name; m.HasMeasures() {
			identifies[i] = i > 0 && i <= len(m.By)
		} else {
			identifies[i] = slices.Contains(c.Grain.Key, f) || m.Kind == contract.History && column.Name == "valid_from"
		}
		if f != nil && (identifies[i] || !m.HasMeasures()) {
			names[i] = newName(f)
		}
	}
	names[0] = "day"
	result := figures{}
	for _, row := range table.Rows {
		var identity []string
		values := map[string]string{}
		for i, value := range row {
			if identifies[i] {
				identity = append(identity, names[i]+"="+show(value))
			} else if i > 0 || !m.HasMeasures() {
				values[names[i]] = show(value)
			}
		}
		slices.Sort(identity)
		if m.HasMeasures() {
			identity = slices.Insert(identity, 0, show(row[0]))
		}
		// A key that came again after redelivery_within has several rows.
		label := strings.Join(identity, " ")
		for result[label] != nil {
			label += " again"
		}
		result[label] = values
	}
	return result
}

func show(value contract.Value) string {
	if text, ok := value.(string); ok {
		return strconv.Quote(text)
	}
	return contract.FormatValue(value)
}

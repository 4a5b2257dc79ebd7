package scenario

import (
	"slices"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// This file reads and writes what a scenario says of kind: sql models and their inputs.

var inputKeys = []string{"columns", "rows", "rows_from", "lookups", "against"}

// SelectedRows is the rows that a kind: sql model must have. They stay text, because
// only the database knows the types of the select's columns.
type SelectedRows struct {
	Pos     diag.Pos
	Columns []string
	Rows    [][]*string // nil for a null
}

// ReadValue reads one of those texts as a value of a column.
func ReadValue(column target.Column, text string, zone *time.Location) (contract.Value, error) {
	if column.Type == "string" {
		return text, nil
	}
	return Store(column, text, zone)
}

// Of returns the part of a scenario that holds a contract's rows.
func (s *Scenario) Of(name string) *Scenario {
	if at := slices.IndexFunc(s.Inputs, func(input *Scenario) bool { return input.Contract == name }); at >= 0 {
		return s.Inputs[at]
	}
	return s
}

// readInputs gives the scenario a part for each contract that this one's selects read.
// A scenario with a mishap tries one contract's own tables, and leaves the selects out.
func (r *reader) readInputs(n *yamldoc.Node) {
	if len(r.c.ModelsOfKind(contract.SQL)) == 0 {
		if n != nil {
			r.Errorf(n, invalid, "contract %s has no model of kind sql, and so no inputs", r.c.Name)
		}
		return
	}
	var names []string
	for _, partner := range r.c.Partners() {
		part := &reader{dir: r.dir, c: partner, s: &Scenario{Name: r.s.Name, Contract: partner.Name, Pos: r.s.Pos}}
		given := part.Map(n.Get(partner.Name), inputKeys...)
		part.readColumns(given.Get("columns"))
		for _, file := range yamldoc.OneOrMany(given.Get("rows_from")) {
			part.readFile(file)
		}
		part.readRows(given.Get("rows"))
		part.readLookups(given.Get("lookups"))
		part.readAgainst(given.Get("against"))
		names, r.s.Inputs, r.Diags = append(names, partner.Name), append(r.s.Inputs, part.s), append(r.Diags, part.Diags...)
	}
	r.Map(n, names...)
	at := slices.IndexFunc(r.s.Runs, Run.hasMishap)
	if r.s.WithSelects = at < 0; at >= 0 && (n != nil || slices.ContainsFunc(r.s.Runs, r.expectsSelect)) {
		r.Diags = append(r.Diags, diag.Errorf(r.s.Runs[at].Pos, invalid, "a scenario of a kind: sql model cannot have a mishap").
			WithHint("try the mishap in a scenario of its own, with no inputs and nothing expected of that model"))
	}
}

func (r Run) hasMishap() bool {
	return len(r.Damage) > 0 || r.During != "" || r.Repair || r.RealClock || r.SourceEmpty || r.ArrivalType != ""
}

func (r *reader) expectsSelect(run Run) bool {
	return run.Expect != nil && slices.ContainsFunc(r.c.ModelsOfKind(contract.SQL), func(m *contract.Model) bool {
		_, hasRows := run.Expect.Selected[m.Name]
		_, isStale := run.Expect.Stale[m.Name]
		_, isFinal := run.Expect.Final[m.Name]
		_, isRecomputed := run.Expect.Recomputed[m.Name]
		return hasRows || isStale || isFinal || isRecomputed
	})
}

// selectedRows reads the expected rows of the kind: sql models, among those of all models.
func (r *reader) selectedRows(models *yamldoc.Node) map[string]SelectedRows {
	tables := map[string]SelectedRows{}
	for _, m := range r.c.ModelsOfKind(contract.SQL) {
		n := models.Get(m.Name)
		if n == nil {
			continue
		}
		table := SelectedRows{Pos: n.Pos}
		for i, item := range r.List(n) {
			if i == 0 {
				for _, entry := range r.Entries(item) {
					table.Columns = append(table.Columns, entry.Key.Text)
				}
				if len(table.Columns) == 0 {
					r.Errorf(item, invalid, "an expected row needs at least one column")
				}
			}
			r.Require(r.Map(item, table.Columns...), table.Columns...)
			row := make([]*string, len(table.Columns))
			for j, column := range table.Columns {
				if cell := item.Get(column); cell != nil && !cell.Is(yamldoc.Null) {
					text, _ := r.Text(cell)
					row[j] = &text
				}
			}
			table.Rows = append(table.Rows, row)
		}
		tables[m.Name] = table
	}
	return tables
}

// putInputs adds the rows of the other inputs to a scenario's file.
func (w writer) putInputs(file *yaml.Node, c *contract.Contract, s *Scenario) {
	inputs := &yaml.Node{Kind: yaml.MappingNode}
	for _, partner := range c.Partners() {
		if part := s.Of(partner.Name); part != s && len(part.Rows) > 0 {
			node := &yaml.Node{Kind: yaml.MappingNode}
			w.putSource(node, partner, part)
			put(inputs, partner.Name, node)
		}
	}
	if len(inputs.Content) > 0 {
		put(file, "inputs", inputs)
	}
}

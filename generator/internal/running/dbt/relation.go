package dbt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/warehouse"
	"github.com/tidemark-dev/tidemark/generator/internal/running/jinja"
)

// CheckWarehouse returns an error for a name that is no supported target.type.
func CheckWarehouse(name string) error {
	if warehouse.All.Lists(name) {
		return nil
	}
	return errorAt(diag.Pos{}, "%q is not a supported warehouse: choose from %s", name, strings.Join(slices.Sorted(slices.Values(warehouse.All.Names())), ", "))
}

// Relation names a table or view. It prints as the warehouse spells it.
type Relation struct {
	Database, Schema, Identifier string
	spelled                      string
}

func (r Relation) String() string { return r.spelled }

func (g *Graph) relation(database, schema, identifier string) Relation {
	r := Relation{Schema: cmp.Or(schema, g.invocation.Schema), Identifier: identifier}
	parts := []string{r.Schema, r.Identifier}
	if g.adapter.HasDatabases {
		r.Database = cmp.Or(database, g.invocation.Database)
		if g.invocation.Warehouse == "duckdb" {
			// A project's databases are those of its warehouse. Here there is one.
			r.Database = g.invocation.Database
		}
		parts = []string{r.Database, r.Schema, r.Identifier}
	}
	if quote := g.adapter.Quote; g.adapter.QuotesRelations {
		r.spelled = quote + strings.Join(parts, quote+"."+quote) + quote
	} else {
		r.spelled = strings.Join(parts, ".")
	}
	return r
}

// Kind says what a relation is. It is empty for one that does not exist.
type Kind string

// The kinds of relation, as dbt spells them.
const (
	Table Kind = "table"
	View  Kind = "view"
)

// Column is a column of a relation, with the warehouse's name for its type.
type Column struct{ Name, Type string }

// Rows is a query's result. Its values are nil, strings, int64s, float64s,
// bools, Dates or time.Times.
type Rows struct {
	Columns []Column
	Values  [][]any
}

// Database answers the questions that a node asks while it is compiled.
type Database interface {
	Kind(Relation) Kind
	Columns(Relation) ([]Column, error)
	Query(sql string) (Rows, error)
}

// QueryName returns the name that tidemark's macros give a query in its first
// line, or "" for any other query.
func QueryName(sql string) string {
	line, _, _ := strings.Cut(sql, "\n")
	if name, ok := strings.CutPrefix(line, "-- tidemark query: "); ok {
		return name
	}
	return ""
}

// relationValue is a relation as a template sees it.
type relationValue struct {
	Relation
	kind    Kind
	emptied bool // by --empty
}

func (r relationValue) String() string {
	if r.emptied {
		return "(select * from " + r.spelled + " where false limit 0)"
	}
	return r.spelled
}

func (r relationValue) Attr(name string) (any, bool) {
	switch name {
	case "database":
		return orNone(r.Database), true
	case "schema":
		return r.Schema, true
	case "identifier", "name", "table":
		return r.Identifier, true
	case "type":
		return orNone(string(r.kind)), true
	case "is_table":
		return r.kind == Table, true
	case "is_view":
		return r.kind == View, true
	case "is_cte":
		return false, true
	case "render":
		return returning(r.spelled), true
	case "incorporate":
		return jinja.Func(r.incorporate), true
	}
	return nil, false
}

// incorporate gives the relation of another name in the same schema.
func (r relationValue) incorporate(call jinja.Call) any {
	path := jinja.Arg[*jinja.Dict](call.Bind("path"), 0)
	value, _ := path.Get("identifier")
	identifier, ok := value.(string)
	if !ok || len(path.Keys()) != 1 {
		call.Fail("incorporate takes only a path with an identifier here")
	}
	at := strings.LastIndex(r.spelled, r.Identifier)
	r.spelled, r.Identifier = r.spelled[:at]+identifier+r.spelled[at+len(r.Identifier):], identifier
	return r
}

func orNone(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// returning is a method that takes no arguments.
func returning(value any) jinja.Func {
	return func(call jinja.Call) any {
		call.Bind()
		return value
	}
}

// resultValue gives a query's result the shape of an agate table.
func resultValue(result Rows) (any, error) {
	rows, columns, names := jinja.NewTuple(), jinja.NewTuple(), jinja.NewTuple()
	for _, values := range result.Values {
		row := jinja.NewTuple(make([]any, len(values))...)
		for i, value := range values {
			var err error
			if row.Items[i], err = fromGo(value); err != nil {
				return nil, err
			}
		}
		rows.Items = append(rows.Items, row)
	}
	for i, heading := range result.Columns {
		name, column := heading.Name, jinja.NewTuple()
		for _, row := range rows.Items {
			column.Items = append(column.Items, row.(*jinja.List).Items[i])
		}
		column.Attrs = jinja.Attrs{"name": name, "values": returning(jinja.NewTuple(column.Items...))}
		columns.Items, names.Items = append(columns.Items, column), append(names.Items, name)
	}
	table := jinja.NewTuple(rows.Items...)
	table.Attrs = jinja.Attrs{"rows": rows, "columns": columns, "column_names": names}
	return table, nil
}

// NamedDates returns the dates, as YYYY-MM-DD, that a model's compiled SQL says it replaces.
func NamedDates(sql string) []string {
	_, note, _ := strings.Cut(sql, "\n/* tidemark overwrites ")
	dates, _, _ := strings.Cut(note, " */")
	return strings.Fields(dates)
}

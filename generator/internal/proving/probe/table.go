package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
)

// null is a cell with no value.
const null = "\x00"

// table is a model's rows as text, in no order.
type table struct {
	columns []string
	rows    [][]string
}

// readTable spells values so that the order of adding floats, or of gathering a list, makes no difference.
func readTable(ctx context.Context, db database, name string) (t table, err error) {
	described, err := db.Query(ctx, "select column_name, column_type from (describe "+name+")")
	if err != nil {
		return t, err
	}
	var cells []string
	for _, column := range described.Values {
		name, kind := fmt.Sprint(column[0]), fmt.Sprint(column[1])
		cell := embedded.Quoted(name)
		switch {
		case strings.HasSuffix(kind, "[]"):
			cell = "list_sort(" + cell + ")"
		case kind == "DOUBLE" || kind == "FLOAT":
			cell = "printf('%.9g', " + cell + ")"
		case strings.HasPrefix(kind, "DECIMAL"):
			cell = `regexp_replace(` + cell + `::varchar, '\.0*$|(\.\d*[1-9])0+$', '\1')`
		}
		t.columns, cells = append(t.columns, strings.ToLower(name)), append(cells, cell+"::varchar")
	}
	read, err := db.Query(ctx, "select "+strings.Join(cells, ", ")+" from "+name+" order by all")
	for _, values := range read.Values {
		row := make([]string, len(values))
		for i, value := range values {
			if row[i] = null; value != nil {
				row[i] = fmt.Sprint(value)
			}
		}
		t.rows = append(t.rows, row)
	}
	return t, err
}

// only returns some of the columns, in the given order. One that the table lacks is null.
func (t table) only(columns []string) table {
	narrow := table{columns: columns, rows: make([][]string, len(t.rows))}
	for _, name := range columns {
		at := slices.Index(t.columns, name)
		for i, row := range t.rows {
			if narrow.rows[i] = append(narrow.rows[i], null); at >= 0 {
				narrow.rows[i][len(narrow.rows[i])-1] = row[at]
			}
		}
	}
	return narrow
}

func (t table) without(columns []string) table {
	return t.only(slices.DeleteFunc(slices.Clone(t.columns), func(name string) bool { return slices.Contains(columns, name) }))
}

// minus returns the rows that the other table lacks, or has fewer times.
func (t table) minus(other table) table {
	const separator = "\x1f"
	counts := map[string]int{}
	for _, row := range other.only(t.columns).rows {
		counts[strings.Join(row, separator)]++
	}
	rest := table{columns: t.columns}
	for _, row := range t.rows {
		key := strings.Join(row, separator)
		if counts[key]--; counts[key] < 0 {
			rest.rows = append(rest.rows, row)
		}
	}
	return rest
}

func (t table) empty() bool               { return len(t.rows) == 0 }
func (t table) within(other table) bool   { return t.minus(other).empty() }
func (t table) equals(other table) bool   { return t.within(other) && other.within(t) }
func (t table) overlaps(other table) bool { return len(t.minus(other).rows) < len(t.rows) }

// differingColumns lists the columns whose values are not the same in both tables.
func (t table) differingColumns(other table) []string {
	return slices.DeleteFunc(slices.Clone(t.columns), func(name string) bool {
		return t.only([]string{name}).equals(other.only([]string{name}))
	})
}

// movedColumns lists the columns that differ between two builds from the same rows. Where one
// build has more rows every column differs, and only those that were replaced whole count.
func (t table) movedColumns(other table) []string {
	if len(t.rows) == len(other.rows) {
		return t.differingColumns(other)
	}
	return t.replacedColumns(other)
}

// replacedColumns lists the columns that have no value in common in two tables with rows.
func (t table) replacedColumns(other table) []string {
	return slices.DeleteFunc(slices.Clone(t.columns), func(name string) bool {
		return t.empty() || other.empty() || t.only([]string{name}).overlaps(other)
	})
}

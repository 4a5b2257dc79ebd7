//go:build cgo

package embedded

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

func (r *runner) Query(ctx context.Context, sql string) (dbt.Rows, error) {
	r.noteStatement(sql)
	return r.db.query(ctx, sql)
}

// timeTypes are all time.Time in Go, so Read checks the column's type and not the values.
var timeTypes = map[string]target.Type{"DATE": "date", "TIMESTAMPTZ": "timestamp", "TIMESTAMP": "datetime"}

func (r *runner) Read(ctx context.Context, model string, columns []target.Column) ([]target.Row, error) {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = Quoted(column.Name)
	}
	relation := r.graph.Ref(model)
	sql := "select " + strings.Join(list, ", ") + " from " + relation.String()
	if r.relations[keyOf(relation)].kind != dbt.Table {
		sql = capped(sql)
	}
	ctx, cancel := r.limited(ctx)
	defer cancel()
	rows, err := r.db.query(ctx, sql)
	for i, column := range rows.Columns {
		if kind, ok := timeTypes[column.Type]; ok && kind != columns[i].Type && len(rows.Values) > 0 {
			err = fmt.Errorf("%s should be of type %s, but is %s", column.Name, columns[i].Type, column.Type)
		}
	}
	for i := 0; i < len(rows.Values) && err == nil; i++ {
		err = conform(rows.Values[i], columns)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", model, err)
	}
	return rows.Values, nil
}

// conform gives a row the types that were asked for. It never rounds, and
// never parses text.
func conform(row target.Row, columns []target.Column) error {
	for i, column := range columns {
		switch value := row[i].(type) {
		case nil:
			continue
		case int64:
			if column.Type == "decimal" {
				row[i] = decimal.NewFromInt(value)
			}
		case dbt.Date:
			row[i] = value.Midnight
		case map[string]any:
			members := make(target.Row, len(column.Members))
			for j, member := range column.Members {
				members[j] = value[member.Name]
			}
			if err := conform(members, column.Members); err != nil {
				return err
			}
			row[i] = members
		}
		if reflect.TypeOf(row[i]) != columnTypes[column.Type].inGo {
			return fmt.Errorf("%s should be of type %s, but holds the %T %[3]v", column.Name, column.Type, row[i])
		}
	}
	return nil
}

package translated

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/pyserver"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// decimalScale is that of BigQuery's numeric.
const decimalScale = 9

// Load creates an input, or replaces it. The project must have a node of that name.
func (t *Target) Load(ctx context.Context, input target.Input) error {
	node, err := t.project.node(input.Source, input.Name)
	if err != nil {
		return err
	}
	columns, rows := [][]string{}, make([][]*string, len(input.Rows))
	for _, column := range input.Columns {
		columns = append(columns, []string{column.Name, embedded.TypeName(column, decimalScale)})
	}
	for i, row := range input.Rows {
		if rows[i], err = embedded.Texts(input.Columns, row); err != nil {
			return fmt.Errorf("loading %s: %w", input.Name, err)
		}
	}
	if _, err := t.project.server.call(ctx, pyserver.Request{"op": "load", "key": node.ID, "columns": columns, "rows": rows}); err != nil {
		return fmt.Errorf("loading %s: %w", input.Name, err)
	}
	t.loaded[node.ID] = true
	return nil
}

// Read returns the named columns of a model's rows. None may be a struct or an array.
func (t *Target) Read(ctx context.Context, model string, columns []target.Column) ([]target.Row, error) {
	node, err := t.project.node("", model)
	if err != nil {
		return nil, err
	}
	list, kinds := make([]string, len(columns)), make([]target.Type, len(columns))
	for i, column := range columns {
		list[i], kinds[i] = embedded.Quoted(column.Name), column.Type
		// Translation changes types: in DuckDB a date plus an interval is a timestamp.
		if column.Type == "date" || column.Type == "timestamp" || column.Type == "datetime" {
			list[i], kinds[i] = list[i]+"::timestamp", "datetime"
		}
		list[i] += "::varchar"
	}
	rows, err := t.Query(ctx, "select "+strings.Join(list, ", ")+" from "+node.Table)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", model, err)
	}
	for _, row := range rows.Values {
		for i, column := range columns {
			if text, ok := row[i].(string); ok {
				if row[i], err = kinds[i].Parse(text); err != nil {
					return nil, fmt.Errorf("reading %s: %s should be of type %s, but holds %q", model, column.Name, column.Type, text)
				}
			}
		}
	}
	return rows.Values, nil
}

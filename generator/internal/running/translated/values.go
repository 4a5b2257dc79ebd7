package translated

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/pyserver"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Values travel to and from Python as text, which DuckDB casts.
const timeLayout = "2006-01-02 15:04:05.999999"

var sqlTypes = map[target.Type]string{
	"string": "varchar", "json": "json", "integer": "bigint", "float": "double", "boolean": "boolean",
	"date": "date", "timestamp": "timestamptz", "datetime": "timestamp", "decimal": "decimal(38, 9)",
}

// Load creates an input, or replaces it. The project must have a node of that name.
func (t *Target) Load(ctx context.Context, input target.Input) error {
	node, err := t.project.node(input.Source, input.Name)
	if err != nil {
		return err
	}
	columns, rows := [][]string{}, []any{}
	for _, column := range input.Columns {
		columns = append(columns, []string{column.Name, sqlType(column), fromJSON(column, "$cell")})
	}
	for _, row := range input.Rows {
		rows = append(rows, toJSON(row))
	}
	if _, err := t.project.server.call(ctx, pyserver.Request{"op": "load", "key": node.ID, "columns": columns, "rows": rows}); err != nil {
		return fmt.Errorf("loading %s: %w", input.Name, err)
	}
	t.loaded[node.ID] = true
	return nil
}

func sqlType(column target.Column) string {
	if column.Type == "array" {
		return sqlType(column.Members[0]) + "[]"
	} else if column.Type != "struct" {
		return sqlTypes[column.Type]
	}
	var members []string
	for _, member := range column.Members {
		members = append(members, embedded.Quoted(member.Name)+" "+sqlType(member))
	}
	return "struct(" + strings.Join(members, ", ") + ")"
}

func toJSON(value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case target.Row:
		cells := make([]any, len(value))
		for i, cell := range value {
			cells[i] = toJSON(cell)
		}
		return cells
	case time.Time:
		return value.UTC().Format(timeLayout)
	}
	return fmt.Sprint(value)
}

// fromJSON returns the SQL that undoes toJSON.
func fromJSON(column target.Column, cell string) string {
	if column.Type == "array" {
		return fmt.Sprintf("list_transform(%s::json[], lambda element: %s)", cell, fromJSON(column.Members[0], "element"))
	} else if column.Type != "struct" {
		return fmt.Sprintf("(%s ->> '$')::%s", cell, sqlType(column))
	}
	var members []string
	for i, member := range column.Members {
		members = append(members, embedded.Quoted(member.Name)+" := "+fromJSON(member, fmt.Sprintf("(%s -> %d)", cell, i)))
	}
	return fmt.Sprintf("if(json_type(%s) = 'ARRAY', struct_pack(%s), null)", cell, strings.Join(members, ", "))
}

// Read returns the named columns of a model's rows. None may be a struct or an array.
func (t *Target) Read(ctx context.Context, model string, columns []target.Column) ([]target.Row, error) {
	node, err := t.project.node("", model)
	if err != nil {
		return nil, err
	}
	list := make([]string, len(columns))
	for i, column := range columns {
		// Translation changes types: in DuckDB a date plus an interval is a timestamp.
		if list[i] = embedded.Quoted(column.Name); column.Type == "date" || column.Type == "timestamp" || column.Type == "datetime" {
			list[i] += "::timestamp"
		}
		list[i] += "::varchar"
	}
	rows, err := t.Query(ctx, "select "+strings.Join(list, ", ")+" from "+node.Table)
	for _, row := range rows.Values {
		for i := 0; i < len(row) && err == nil; i++ {
			if text, ok := row[i].(string); ok {
				row[i], err = fromText(columns[i], text)
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", model, err)
	}
	return rows.Values, nil
}

func fromText(column target.Column, text string) (value any, err error) {
	switch column.Type {
	case "string", "json":
		return text, nil
	case "integer":
		value, err = strconv.ParseInt(text, 10, 64)
	case "float":
		value, err = strconv.ParseFloat(text, 64)
	case "boolean":
		value, err = strconv.ParseBool(text)
	case "decimal":
		value, err = decimal.NewFromString(text)
	default:
		value, err = time.Parse(timeLayout, text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s should be of type %s, but holds %q", column.Name, column.Type, text)
	}
	return value, nil
}

//go:build cgo

package embedded

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/target"
)

// A source's decimals are wider than a contract's, to hold values that break it.
const decimalWidth, decimalScale = 38, 18

var sqlTypes = map[target.Type]string{
	"string": "varchar", "integer": "bigint", "float": "double", "boolean": "boolean", "date": "date",
	"timestamp": "timestamptz", "datetime": "timestamp",
	"decimal": fmt.Sprintf("decimal(%d, %d)", decimalWidth, decimalScale),
}

func declarations(columns []target.Column, jsonType string) string {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = quoted(column.Name) + " " + sqlTypes[column.Type]
		switch column.Type {
		case "json":
			list[i] += jsonType
		case "struct":
			list[i] += "struct(" + declarations(column.Members, jsonType) + ")"
		}
	}
	return strings.Join(list, ", ")
}

func (r *runner) relationOf(input target.Input) (dbt.Relation, error) {
	if input.Source == "" {
		return r.graph.Ref(input.Name), nil
	}
	return r.graph.Source(dbt.SourceName{Source: input.Source, Table: input.Name})
}

func (r *runner) Load(ctx context.Context, input target.Input) error {
	relation, err := r.relationOf(input)
	if err != nil {
		return err
	}
	if err := r.refresh(ctx); err != nil {
		return err
	}
	declared := declarations(input.Columns, "json")
	if err := r.db.exec(ctx, r.makeRoom(relation, dbt.Table)+"create or replace table "+relation.String()+" ("+declared+")"); err != nil {
		return fmt.Errorf("loading %s: %w", input.Name, err)
	}
	if r.relations[keyOf(relation)].definition != declared {
		r.remember(relation, entry{kind: dbt.Table, definition: declared})
	}
	return r.Append(ctx, input)
}

func (r *runner) Append(ctx context.Context, input target.Input) error {
	relation, err := r.relationOf(input)
	if err != nil || len(input.Rows) == 0 {
		return err
	}
	if r.db.conn == nil {
		return errClosed
	}
	asText := declarations(input.Columns, "varchar")
	if asText == declarations(input.Columns, "json") {
		return r.appendRows(ctx, catalog, relation.Schema, relation.Identifier, input)
	}
	// The driver would write JSON anew, so it goes in as text and is then cast.
	if err := r.db.exec(ctx, "create or replace temporary table loading ("+asText+")"); err != nil {
		return err
	}
	if err := r.appendRows(ctx, "temp", "main", "loading", input); err != nil {
		return err
	}
	return r.db.exec(ctx, "insert into "+relation.String()+" select * from loading")
}

func (r *runner) appendRows(ctx context.Context, catalog, schema, table string, input target.Input) error {
	appender, err := duckdb.NewAppender(r.db.conn, catalog, schema, table)
	if err != nil {
		return fmt.Errorf("loading %s: %w", input.Name, err)
	}
	values := make([]driver.Value, len(input.Columns))
	for number, row := range input.Rows {
		err := toDuckDB(input.Columns, row, func(i int, value any) { values[i] = value })
		if err == nil {
			err = errors.Join(appender.AppendRow(values...), ctx.Err())
		}
		if err != nil {
			return errors.Join(fmt.Errorf("loading row %d of %s: %w", number+1, input.Name, err), appender.Close())
		}
	}
	return appender.Close()
}

func toDuckDB(columns []target.Column, row target.Row, set func(int, any)) error {
	if len(row) != len(columns) {
		return fmt.Errorf("%d values for %d columns", len(row), len(columns))
	}
	for i, column := range columns {
		if row[i] != nil && reflect.TypeOf(row[i]) != goTypes[column.Type] {
			return fmt.Errorf("%s is a %s column, which cannot hold the %T %[3]v", column.Name, column.Type, row[i])
		}
		set(i, row[i])
		switch value := row[i].(type) {
		case time.Time:
			set(i, value.Truncate(time.Microsecond))
		case decimal.Decimal:
			scaled := value.Shift(decimalScale)
			if !scaled.IsInteger() || scaled.Abs().Cmp(decimal.New(1, decimalWidth)) >= 0 {
				return fmt.Errorf("%s: %s does not fit in %s", column.Name, value, sqlTypes[column.Type])
			}
			set(i, duckdb.Decimal{Width: decimalWidth, Scale: decimalScale, Value: scaled.BigInt()})
		case target.Row:
			members := map[string]any{}
			if err := toDuckDB(column.Members, value, func(i int, member any) { members[column.Members[i].Name] = member }); err != nil {
				return err
			}
			set(i, members)
		}
	}
	return nil
}

var goTypes = map[target.Type]reflect.Type{
	"string": reflect.TypeFor[string](), "json": reflect.TypeFor[string](), "integer": reflect.TypeFor[int64](),
	"decimal": reflect.TypeFor[decimal.Decimal](), "float": reflect.TypeFor[float64](), "boolean": reflect.TypeFor[bool](),
	"date": reflect.TypeFor[time.Time](), "timestamp": reflect.TypeFor[time.Time](), "datetime": reflect.TypeFor[time.Time](),
	"struct": reflect.TypeFor[target.Row](),
}

var timeTypes = map[string]target.Type{"DATE": "date", "TIMESTAMPTZ": "timestamp", "TIMESTAMP": "datetime"}

func (r *runner) Read(ctx context.Context, model string, columns []target.Column) ([]target.Row, error) {
	list := make([]string, len(columns))
	for i, column := range columns {
		if list[i] = quoted(column.Name); column.Type == "json" {
			list[i] += "::varchar" // or the driver would decode it
		}
	}
	relation := r.graph.Ref(model)
	sql := "select " + strings.Join(list, ", ") + " from " + relation.String()
	if r.relations[keyOf(relation)].kind != dbt.Table {
		sql = capped(sql)
	}
	ctx, cancel := r.limited(ctx)
	defer cancel()
	found, rows, err := r.db.query(ctx, sql)
	for i, column := range found {
		// Go has one type for all of these, so their values cannot tell them apart.
		if kind, ok := timeTypes[column.Type]; ok && kind != columns[i].Type && len(rows) > 0 {
			err = fmt.Errorf("%s should be of type %s, but is %s", column.Name, columns[i].Type, column.Type)
		}
	}
	for i := 0; i < len(rows) && err == nil; i++ {
		err = fromDuckDB(columns, rows[i])
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", model, err)
	}
	return rows, nil
}

// fromDuckDB converts a row in place. It never rounds, and never parses text.
func fromDuckDB(columns []target.Column, row target.Row) error {
	for i, column := range columns {
		row[i] = simplified(row[i])
		switch value := row[i].(type) {
		case nil:
			continue
		case int64:
			if column.Type == "decimal" {
				row[i] = decimal.NewFromInt(value)
			}
		case decimal.Decimal:
			if column.Type == "integer" {
				row[i] = wholeIfItFits(value)
			}
		case map[string]any:
			members := make(target.Row, len(column.Members))
			for j, member := range column.Members {
				members[j] = value[member.Name]
			}
			if err := fromDuckDB(column.Members, members); err != nil {
				return err
			}
			row[i] = members
		}
		if reflect.TypeOf(row[i]) != goTypes[column.Type] {
			return fmt.Errorf("%s should be of type %s, but holds the %T %[3]v", column.Name, column.Type, row[i])
		}
	}
	return nil
}

// simplified maps DuckDB's many numbers to int64, float64 and decimal.Decimal.
func simplified(value any) any {
	switch value := value.(type) {
	case int8, int16, int32, uint8, uint16, uint32:
		return reflect.ValueOf(value).Convert(goTypes["integer"]).Interface()
	case uint64:
		return wholeIfItFits(decimal.NewFromUint64(value))
	case *big.Int:
		return wholeIfItFits(decimal.NewFromBigInt(value, 0))
	case float32:
		return float64(value)
	case duckdb.Decimal:
		return decimal.NewFromBigInt(value.Value, -int32(value.Scale))
	case time.Time:
		return value.UTC()
	}
	return value
}

func wholeIfItFits(number decimal.Decimal) any {
	if number.IsInteger() && number.BigInt().IsInt64() {
		return number.IntPart()
	}
	return number
}

func (r *runner) Query(ctx context.Context, sql string) (dbt.Rows, error) {
	r.noteStatement(sql)
	columns, rows, err := r.db.query(ctx, sql)
	result := dbt.Rows{Columns: columns, Values: rows}
	for i, column := range columns {
		for _, row := range rows {
			row[i] = simplified(row[i])
			if number, ok := row[i].(decimal.Decimal); ok {
				row[i] = wholeIfItFits(number)
			} else if at, ok := row[i].(time.Time); ok && column.Type == "DATE" {
				row[i] = dbt.Date{Midnight: at}
			}
		}
	}
	return result, err
}

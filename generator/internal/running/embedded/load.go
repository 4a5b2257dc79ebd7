//go:build cgo

package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// A source's decimals are wider than a contract's, to hold values that break it.
const decimalWidth, decimalScale = 38, 18

// maxUnoptimizedRows is the size of an input from which the optimizer repays its time.
const maxUnoptimizedRows = 10_000

var columnTypes = map[target.Type]struct {
	sql  string
	id   mapping.Type
	inGo reflect.Type
}{
	"string":    {"varchar", mapping.TypeVarchar, reflect.TypeFor[string]()},
	"json":      {"json", mapping.TypeVarchar, reflect.TypeFor[string]()},
	"integer":   {"bigint", mapping.TypeBigInt, reflect.TypeFor[int64]()},
	"float":     {"double", mapping.TypeDouble, reflect.TypeFor[float64]()},
	"boolean":   {"boolean", mapping.TypeBoolean, reflect.TypeFor[bool]()},
	"date":      {"date", mapping.TypeDate, reflect.TypeFor[time.Time]()},
	"timestamp": {"timestamptz", mapping.TypeTimestampTZ, reflect.TypeFor[time.Time]()},
	"datetime":  {"timestamp", mapping.TypeTimestamp, reflect.TypeFor[time.Time]()},
	"decimal":   {fmt.Sprintf("decimal(%d, %d)", decimalWidth, decimalScale), mapping.TypeDecimal, reflect.TypeFor[decimal.Decimal]()},
	"struct":    {"struct", mapping.TypeStruct, reflect.TypeFor[target.Row]()},
	"array":     {"", mapping.TypeList, reflect.TypeFor[target.Row]()},
}

func declarations(columns []target.Column) string {
	list := make([]string, len(columns))
	for i, column := range columns {
		list[i] = Quoted(column.Name) + " " + typeName(column)
	}
	return strings.Join(list, ", ")
}

func typeName(column target.Column) string {
	switch column.Type {
	case "struct":
		return "struct(" + declarations(column.Members) + ")"
	case "array":
		return typeName(column.Members[0]) + "[]"
	}
	return columnTypes[column.Type].sql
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
	declared := declarations(input.Columns)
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
	if err != nil {
		return err
	}
	if r.db.closed {
		return errClosed
	}
	if r.unoptimized && len(input.Rows) > maxUnoptimizedRows {
		if err := r.db.useOptimizer(ctx, true); err != nil {
			return err
		}
	}
	if err := r.db.appendRows(ctx, relation, input); err != nil {
		return fmt.Errorf("loading %s: %w", input.Name, err)
	}
	return nil
}

func (db *database) appendRows(ctx context.Context, relation dbt.Relation, input target.Input) error {
	var appender mapping.Appender
	defer mapping.AppenderDestroy(&appender)
	failure := func() error {
		data := mapping.AppenderErrorData(appender)
		defer mapping.DestroyErrorData(&data)
		return errors.New(mapping.ErrorDataMessage(data))
	}
	if mapping.AppenderCreateExt(db.conn, catalog, relation.Schema, relation.Identifier, &appender) == mapping.StateError {
		return failure()
	}
	// The chunk has the input's types, whatever the table's are: it is written to directly.
	types := make([]mapping.LogicalType, len(input.Columns))
	for i := range types {
		types[i] = logicalType(input.Columns[i])
		defer mapping.DestroyLogicalType(&types[i])
	}
	chunk := mapping.CreateDataChunk(types)
	defer mapping.DestroyDataChunk(&chunk)
	for rows := range slices.Chunk(input.Rows, int(mapping.VectorSize())) {
		mapping.DataChunkReset(chunk)
		err := encode(input.Columns, rows, func(i mapping.IdxT) mapping.Vector { return mapping.DataChunkGetVector(chunk, i) })
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		mapping.DataChunkSetSize(chunk, mapping.IdxT(len(rows)))
		if mapping.AppendDataChunk(appender, chunk) == mapping.StateError {
			return failure()
		}
	}
	if mapping.AppenderClose(appender) == mapping.StateError {
		return failure()
	}
	return nil
}

func logicalType(column target.Column) mapping.LogicalType {
	switch column.Type {
	case "decimal":
		return mapping.CreateDecimalType(decimalWidth, decimalScale)
	case "array":
		element := logicalType(column.Members[0])
		defer mapping.DestroyLogicalType(&element)
		return mapping.CreateListType(element)
	case "struct":
		types, names := make([]mapping.LogicalType, len(column.Members)), make([]string, len(column.Members))
		for i, member := range column.Members {
			types[i], names[i] = logicalType(member), member.Name
			defer mapping.DestroyLogicalType(&types[i])
		}
		return mapping.CreateStructType(types, names)
	}
	return mapping.CreateLogicalType(columnTypes[column.Type].id)
}

// encode fills one vector for each column.
func encode(columns []target.Column, rows []target.Row, vectorOf func(mapping.IdxT) mapping.Vector) error {
	for i, column := range columns {
		vector := vectorOf(mapping.IdxT(i))
		mapping.VectorEnsureValidityWritable(vector)
		data, validity := mapping.VectorGetData(vector), mapping.VectorGetValidity(vector)
		inGo := columnTypes[column.Type].inGo
		var structs []target.Row
		for at, row := range rows {
			if len(row) != len(columns) {
				return fmt.Errorf("a row has %d values for %d columns", len(row), len(columns))
			}
			if row[i] == nil {
				mapping.ValiditySetRowInvalid(validity, mapping.IdxT(at))
			} else if reflect.TypeOf(row[i]) != inGo || !store(vector, data, at, column.Type, row[i]) {
				return fmt.Errorf("the %s column %s cannot hold the %T %[3]v", column.Type, column.Name, row[i])
			}
			if members, ok := row[i].(target.Row); column.Type == "array" {
				// The elements of all the rows lie in one child vector, each as a row of one value.
				*pointerTo[mapping.ListEntry](data, at) = mapping.NewListEntry(uint64(len(structs)), uint64(len(members)))
				for _, element := range members {
					structs = append(structs, target.Row{element})
				}
			} else if ok {
				structs = append(structs, members)
			} else if column.Type == "struct" {
				structs = append(structs, make(target.Row, len(column.Members)))
			}
		}
		childOf := func(i mapping.IdxT) mapping.Vector { return mapping.StructVectorGetChild(vector, i) }
		if column.Type == "array" {
			mapping.ListVectorReserve(vector, mapping.IdxT(len(structs)))
			mapping.ListVectorSetSize(vector, mapping.IdxT(len(structs)))
			childOf = func(mapping.IdxT) mapping.Vector { return mapping.ListVectorGetChild(vector) }
		}
		if err := encode(column.Members, structs, childOf); err != nil {
			return err
		}
	}
	return nil
}

// store writes a value, whose Go type is that of its column, if it fits.
func store(vector mapping.Vector, data unsafe.Pointer, row int, kind target.Type, value any) bool {
	switch value := value.(type) {
	case string:
		if !utf8.ValidString(value) || kind == "json" && !json.Valid([]byte(value)) {
			return false
		}
		mapping.VectorAssignStringElementLen(vector, mapping.IdxT(row), []byte(value))
	case int64:
		*pointerTo[int64](data, row) = value
	case float64:
		*pointerTo[float64](data, row) = value
	case bool:
		*pointerTo[bool](data, row) = value
	case time.Time:
		if kind == "date" {
			*pointerTo[int32](data, row) = int32(value.Unix() / secondsPerDay)
			return value.Unix()%secondsPerDay == 0
		}
		*pointerTo[int64](data, row) = value.UnixMicro()
	case decimal.Decimal:
		scaled := value.Shift(decimalScale)
		if !scaled.IsInteger() || scaled.Abs().Cmp(decimal.New(1, decimalWidth)) >= 0 {
			return false
		}
		upper, lower := new(big.Int).DivMod(scaled.BigInt(), new(big.Int).Lsh(big.NewInt(1), 64), new(big.Int))
		*pointerTo[mapping.HugeInt](data, row) = mapping.NewHugeInt(lower.Uint64(), upper.Int64())
	}
	return true
}

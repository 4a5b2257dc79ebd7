//go:build cgo

package embedded

import (
	"fmt"
	"math/big"
	"time"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
)

const (
	maxResultValues = 30_000_000
	secondsPerDay   = 24 * 60 * 60
)

// A decoder reads the value at a row of a vector's data. Numbers become int64
// where they are whole and fit, and otherwise decimal.Decimal or float64.
type decoder struct {
	name string
	at   func(data unsafe.Pointer, row int) any
}

func pointerTo[T any](data unsafe.Pointer, row int) *T {
	return &unsafe.Slice((*T)(data), row+1)[row]
}

func integer[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32](data unsafe.Pointer, row int) any {
	return int64(*pointerTo[T](data, row))
}

func float[T float32 | float64](data unsafe.Pointer, row int) any {
	return float64(*pointerTo[T](data, row))
}

func hugeInteger(data unsafe.Pointer, row int) any {
	lower, upper := mapping.HugeIntMembers(pointerTo[mapping.HugeInt](data, row))
	if upper == int64(lower)>>63 {
		return int64(lower)
	}
	number := big.NewInt(upper)
	return decimal.NewFromBigInt(number.Add(number.Lsh(number, 64), new(big.Int).SetUint64(lower)), 0)
}

func instant(data unsafe.Pointer, row int) any {
	return time.UnixMicro(*pointerTo[int64](data, row)).UTC()
}

var decoders = map[mapping.Type]decoder{
	mapping.TypeTinyInt:     {"TINYINT", integer[int8]},
	mapping.TypeSmallInt:    {"SMALLINT", integer[int16]},
	mapping.TypeInteger:     {"INTEGER", integer[int32]},
	mapping.TypeBigInt:      {"BIGINT", integer[int64]},
	mapping.TypeUTinyInt:    {"UTINYINT", integer[uint8]},
	mapping.TypeUSmallInt:   {"USMALLINT", integer[uint16]},
	mapping.TypeUInteger:    {"UINTEGER", integer[uint32]},
	mapping.TypeHugeInt:     {"HUGEINT", hugeInteger},
	mapping.TypeFloat:       {"FLOAT", float[float32]},
	mapping.TypeDouble:      {"DOUBLE", float[float64]},
	mapping.TypeTimestamp:   {"TIMESTAMP", instant},
	mapping.TypeTimestampTZ: {"TIMESTAMPTZ", instant},
	mapping.TypeDecimal:     {name: "DECIMAL"},
	mapping.TypeStruct:      {name: "STRUCT"},
	mapping.TypeBoolean:     {"BOOLEAN", func(data unsafe.Pointer, row int) any { return *pointerTo[bool](data, row) }},
	mapping.TypeUBigInt: {"UBIGINT", func(data unsafe.Pointer, row int) any {
		return wholeIfItFits(decimal.NewFromUint64(*pointerTo[uint64](data, row)))
	}},
	mapping.TypeVarchar: {"VARCHAR", func(data unsafe.Pointer, row int) any {
		return mapping.StringTData(pointerTo[mapping.StringT](data, row))
	}},
	mapping.TypeDate: {"DATE", func(data unsafe.Pointer, row int) any {
		return dbt.Date{Midnight: time.Unix(int64(*pointerTo[int32](data, row))*secondsPerDay, 0).UTC()}
	}},
}

func wholeIfItFits(number decimal.Decimal) any {
	if number.IsInteger() && number.BigInt().IsInt64() {
		return number.IntPart()
	}
	return number
}

func decode(result *mapping.Result) (rows dbt.Rows, err error) {
	for i := range mapping.ColumnCount(result) {
		rows.Columns = append(rows.Columns, dbt.Column{Name: mapping.ColumnName(result, i), Type: decoders[mapping.ColumnType(result, i)].name})
	}
	width := len(rows.Columns)
	for err == nil {
		chunk := mapping.FetchChunk(*result)
		if chunk.Ptr == nil {
			return rows, nil
		}
		count := int(mapping.DataChunkGetSize(chunk))
		values := make([]any, count*width)
		for i := 0; i < width && err == nil; i++ {
			if !decodeVector(mapping.DataChunkGetVector(chunk, mapping.IdxT(i)), count, func(row int, value any) { values[row*width+i] = value }) {
				err = fmt.Errorf("the column %s has a type that cannot be read: cast it to text", rows.Columns[i].Name)
			}
		}
		mapping.DestroyDataChunk(&chunk)
		for row := range count {
			rows.Values = append(rows.Values, values[row*width:(row+1)*width:(row+1)*width])
		}
		if len(rows.Values)*width > maxResultValues {
			err = fmt.Errorf("stopped a runaway query that returned more than %d values", maxResultValues)
		}
	}
	return dbt.Rows{}, err
}

// decodeVector calls set for each value that is not null, and says whether it
// could read them all.
func decodeVector(vector mapping.Vector, count int, set func(row int, value any)) bool {
	logical := mapping.VectorGetColumnType(vector)
	defer mapping.DestroyLogicalType(&logical)
	at := decoders[mapping.GetTypeId(logical)].at
	switch mapping.GetTypeId(logical) {
	case mapping.TypeDecimal:
		unscaled, scale := decoders[mapping.DecimalInternalType(logical)].at, int32(mapping.DecimalScale(logical))
		at = func(data unsafe.Pointer, row int) any {
			number := unscaled(data, row)
			if small, ok := number.(int64); ok {
				return wholeIfItFits(decimal.New(small, -scale))
			}
			return wholeIfItFits(number.(decimal.Decimal).Shift(-scale))
		}
	case mapping.TypeStruct:
		structs := make([]map[string]any, count)
		for row := range structs {
			structs[row] = map[string]any{}
		}
		for i := range mapping.StructTypeChildCount(logical) {
			name := mapping.StructTypeChildName(logical, i)
			if !decodeVector(mapping.StructVectorGetChild(vector, i), count, func(row int, value any) { structs[row][name] = value }) {
				return false
			}
		}
		at = func(_ unsafe.Pointer, row int) any { return structs[row] }
	}
	data, validity := mapping.VectorGetData(vector), mapping.VectorGetValidity(vector)
	for row := range count {
		if validity == nil || mapping.ValidityMaskValueIsValid(validity, mapping.IdxT(row)) {
			if at == nil {
				return false
			}
			set(row, at(data, row))
		}
	}
	return true
}

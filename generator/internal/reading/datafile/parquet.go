package datafile

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

const parquetHint = "check that the whole file was copied, or export it again"

// parquetFile assembles records from leaf values. The library's own
// reconstruction drops the logical types that make a number a decimal or a time.
type parquetFile struct {
	r       *Reader
	root    *parquet.Column
	groups  []parquet.RowGroup
	rows    parquet.Rows
	buffer  []parquet.Row
	pending []parquet.Row
	// By leaf column: how to read a value, and the values left in this row.
	convert []func(parquet.Value) any
	leaves  [][]parquet.Value
}

func openParquet(r *Reader) (_ decoder, err error) {
	defer r.recoverParquet(&err)
	file, err := parquet.OpenFile(r.file, r.total, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, r.fail(0, "this is not a readable Parquet file: "+err.Error(), parquetHint)
	}
	p := &parquetFile{r: r, root: file.Root(), groups: file.RowGroups(), buffer: make([]parquet.Row, 256)}
	if err := p.plan(p.root); err != nil {
		return nil, err
	}
	p.leaves = make([][]parquet.Value, len(p.convert))
	var names []string
	for _, column := range p.root.Columns() {
		names = append(names, column.Name())
	}
	r.done, r.total = 0, file.NumRows()
	return p, r.nameColumns(names)
}

// recoverParquet turns the library's panics on damaged files into errors.
func (r *Reader) recoverParquet(err *error) {
	if cause := recover(); cause != nil {
		*err = r.fail(0, fmt.Sprintf("the Parquet file is damaged: %v", cause), parquetHint)
	}
}

func (p *parquetFile) plan(column *parquet.Column) error {
	if _, ok := logicalType(column).(*format.VariantType); ok {
		return p.r.fail(0, fmt.Sprintf("column %q is a Parquet variant, which tidemark does not read", column.Name()), "export it as JSON text")
	}
	if column.Leaf() {
		p.convert = append(p.convert, converter(column))
	}
	for _, child := range column.Columns() {
		if err := p.plan(child); err != nil {
			return err
		}
	}
	return nil
}

func (p *parquetFile) next() (_ Record, err error) {
	defer p.r.recoverParquet(&err)
	for len(p.pending) == 0 {
		if err := p.fill(); err != nil {
			return Record{}, err
		}
	}
	p.pending[0].Range(func(leaf int, values []parquet.Value) bool {
		p.leaves[leaf] = values
		return true
	})
	p.pending = p.pending[1:]
	p.r.done++
	values := make([]any, len(p.r.Columns))
	for i, column := range p.root.Columns() {
		values[i] = p.value(column)
	}
	return Record{Line: int(p.r.done), Object: Object{Names: p.r.Columns, Values: values}}, nil
}

func (p *parquetFile) fill() error {
	if p.rows == nil {
		if len(p.groups) == 0 {
			if p.r.done != p.r.total {
				return p.r.fail(0, fmt.Sprintf("the Parquet file declares %d rows but holds %d", p.r.total, p.r.done), parquetHint)
			}
			return io.EOF
		}
		p.rows, p.groups = p.groups[0].Rows(), p.groups[1:]
	}
	n, err := p.rows.ReadRows(p.buffer)
	if err != nil && !isEOF(err) {
		return p.r.fail(0, "the Parquet file is damaged: "+err.Error(), parquetHint)
	}
	// The rows point into the reader's pages, so it stays open until they are used.
	if p.pending = p.buffer[:n]; n == 0 {
		_ = p.rows.Close()
		p.rows = nil
	}
	return nil
}

// value consumes a column's leaf values, by their definition and repetition levels.
func (p *parquetFile) value(column *parquet.Column) any {
	first := column
	for !first.Leaf() {
		first = first.Columns()[0]
	}
	if p.leaves[first.Index()][0].DefinitionLevel() < column.MaxDefinitionLevel() {
		p.skip(column)
		if column.Repeated() {
			return []any{}
		}
		return nil
	}
	if !column.Repeated() {
		return p.present(column)
	}
	var items []any
	for {
		items = append(items, p.present(column))
		if left := p.leaves[first.Index()]; len(left) == 0 || left[0].RepetitionLevel() < column.MaxRepetitionLevel() {
			return items
		}
	}
}

func (p *parquetFile) skip(column *parquet.Column) {
	if column.Leaf() {
		p.leaves[column.Index()] = p.leaves[column.Index()][1:]
	}
	for _, child := range column.Columns() {
		p.skip(child)
	}
}

func (p *parquetFile) present(column *parquet.Column) any {
	if column.Leaf() {
		value := p.leaves[column.Index()][0]
		p.skip(column)
		return p.convert[column.Index()](value)
	}
	var object Object
	for _, child := range column.Columns() {
		object.Names = append(object.Names, child.Name())
		object.Values = append(object.Values, p.value(child))
	}
	switch logicalType(column).(type) {
	case *format.ListType:
		items := object.Values[0].([]any)
		if len(column.Columns()[0].Columns()) == 1 {
			for i, item := range items {
				items[i] = item.(Object).Values[0]
			}
		}
		return items
	case *format.MapType:
		var entries Object
		for _, item := range object.Values[0].([]any) {
			entry := item.(Object).Values
			entries.Names = append(entries.Names, Text(entry[0]))
			entries.Values = append(entries.Values, entry[len(entry)-1])
		}
		return entries
	}
	return object
}

func logicalType(column *parquet.Column) any {
	if logical := column.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func converter(column *parquet.Column) func(parquet.Value) any {
	switch logical := logicalType(column).(type) {
	case *format.DecimalType:
		return func(v parquet.Value) any { return decimal.NewFromBigInt(unscaled(v), -logical.Scale) }
	case *format.DateType:
		return func(v parquet.Value) any { return contract.Day(v.Int32()) }
	case *format.TimestampType:
		return func(v parquet.Value) any {
			t := sinceEpoch(v.Int64(), logical.Unit.Value.Duration())
			if logical.IsAdjustedToUTC {
				return t
			}
			return LocalTime(t)
		}
	case *format.TimeType:
		return func(v parquet.Value) any {
			return sinceEpoch(v.Int64(), logical.Unit.Value.Duration()).Format("15:04:05.999999999")
		}
	case *format.IntType:
		if !logical.IsSigned {
			return unsigned
		}
	case *format.UUIDType:
		return func(v parquet.Value) any { return uuid.UUID(v.ByteArray()).String() }
	case *format.JsonType:
		return jsonValue
	}
	return physical
}

func sinceEpoch(count int64, unit time.Duration) time.Time {
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit)).UTC()
}

// unscaled reads a decimal's digits, which as bytes are big-endian two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(physical(v).(int64))
	}
	data := v.ByteArray()
	n := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return n
}

func unsigned(v parquet.Value) any {
	switch {
	case v.Kind() == parquet.Int32:
		return int64(v.Uint32())
	case v.Int64() < 0:
		return decimal.NewFromUint64(v.Uint64())
	}
	return v.Int64()
}

func jsonValue(v parquet.Value) any {
	if json.Valid(v.ByteArray()) {
		return unlessNull(strings.TrimSpace(string(v.ByteArray())))
	}
	return physical(v)
}

func physical(v parquet.Value) any {
	switch v.Kind() {
	case parquet.Boolean:
		return v.Boolean()
	case parquet.Int32:
		return int64(v.Int32())
	case parquet.Int64:
		return v.Int64()
	case parquet.Int96:
		// Spark's and Impala's timestamp: nanoseconds of the day, then a Julian day.
		const julianEpoch = 2_440_588
		words := v.Int96()
		return contract.Day(int32(words[2]) - julianEpoch).UTC().Add(time.Duration(words[1])<<32 | time.Duration(words[0]))
	case parquet.Float:
		return float64(v.Float())
	case parquet.Double:
		return v.Double()
	}
	if data := v.ByteArray(); !utf8.Valid(data) {
		return `\x` + hex.EncodeToString(data)
	}
	return string(v.ByteArray())
}

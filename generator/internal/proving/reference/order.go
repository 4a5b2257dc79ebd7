package reference

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Compare orders two values of one type: nulls first, strings by their bytes,
// false before true.
func Compare(a, b contract.Value) int {
	if a == nil || b == nil {
		return compareBools(a != nil, b != nil)
	}
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case decimal.Decimal:
		return a.Cmp(b.(decimal.Decimal))
	case float64:
		return cmp.Compare(a, b.(float64))
	case bool:
		return compareBools(a, b.(bool))
	case contract.Day:
		return cmp.Compare(a, b.(contract.Day))
	case time.Time:
		return a.Compare(b.(time.Time))
	}
	return cmp.Compare(a.(string), b.(string))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// Text spells a value that is not nil. Equal values of a type are spelt alike.
func Text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case int64:
		return strconv.FormatInt(value, 10)
	case float64:
		if value == 0 {
			return "0" // also for -0
		}
		return strconv.FormatFloat(value, 'g', -1, 64)
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

// identity returns a text that is equal exactly for equal lists of values.
func identity(values ...contract.Value) string {
	id := make([]byte, 0, 64)
	for _, value := range values {
		if value != nil {
			text := Text(value)
			id = append(append(strconv.AppendInt(id, int64(len(text)), 10), ':'), text...)
		}
		id = append(id, ',')
	}
	return string(id)
}

// Group returns a text that is equal for rows with equal values of the fields,
// and empty if one of them is null.
func (r *Rules) Group(row *Row, fields []*contract.Field) string {
	values := make([]contract.Value, 0, 4)
	for _, f := range fields {
		value := r.Value(row, f)
		if value == nil {
			return ""
		}
		values = append(values, value)
	}
	return identity(values...)
}

// ByFields is the field order: as the contract lists them, with json last.
func (r *Rules) ByFields(a, b *Row) int {
	for _, json := range []bool{false, true} {
		for i, f := range r.c.Fields {
			if (f.Type == contract.JSON) != json {
				continue
			}
			if order := Compare(a.Values[i], b.Values[i]); order != 0 {
				return order
			}
		}
	}
	return 0
}

// ByArrival orders rows by arrival, then by the field order.
func (r *Rules) ByArrival(a, b *Row) int {
	if order := a.Arrival.Compare(b.Arrival); order != 0 {
		return order
	}
	return r.ByFields(a, b)
}

// ByVersion orders the valid copies of a key: by sequence, then ByArrival.
func (r *Rules) ByVersion(a, b *Row) int {
	for _, sequence := range r.c.Delivery.Sequence {
		if order := Compare(r.Value(a, sequence), r.Value(b, sequence)); order != 0 {
			return order
		}
	}
	return r.ByArrival(a, b)
}

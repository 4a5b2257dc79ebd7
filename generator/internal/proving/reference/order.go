package reference

import (
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Group returns a text that is equal for rows with equal values of the fields,
// and empty if one of them is null.
func (r *RowRules) Group(row *Row, fields []*contract.Field) string {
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
func (r *RowRules) ByFields(a, b *Row) int {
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
func (r *RowRules) ByArrival(a, b *Row) int {
	if order := a.Arrival.Compare(b.Arrival); order != 0 {
		return order
	}
	return r.ByFields(a, b)
}

// ByVersion orders the valid copies of a key: by sequence, then ByArrival.
func (r *RowRules) ByVersion(a, b *Row) int {
	for _, sequence := range r.c.Delivery.Sequence {
		if order := Compare(r.Value(a, sequence), r.Value(b, sequence)); order != 0 {
			return order
		}
	}
	return r.ByArrival(a, b)
}

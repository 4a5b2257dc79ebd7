package rowrules

import (
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// Tally counts the rows of one arrival date.
type Tally struct {
	Input, Accepted, Quarantined, Duplicates int64
	Weight, QuarantinedWeight                decimal.Decimal
}

// Exceeds reports whether an arrival date is above hold_above or hold_amount.
func (r *Rules) Exceeds(t Tally) bool {
	rule := r.c.OnViolation
	if t.Input < int64(rule.MinRows) {
		return false
	}
	return rule.HoldAbove != nil && decimal.NewFromInt(t.Quarantined).GreaterThan(rule.HoldAbove.Mul(decimal.NewFromInt(t.Input))) ||
		rule.HoldAmount != nil && t.QuarantinedWeight.GreaterThan(rule.HoldAmount.Above.Mul(t.Weight))
}

// Mask stands for a sensitive value.
const Mask = "***"

// RawValue returns a field's raw value as c_quarantine shows it: nil if it is
// missing, and masked if the field is sensitive or holds one that is.
func (r *Rules) RawValue(row *Row, f *contract.Field) any {
	payload, _ := r.Payload(row.Raw)
	raw := typed.AsText(RawValue(f, row, payload))
	if raw != nil && r.c.Masks(f) {
		return Mask
	}
	return raw
}

// ArrivalValue returns a row's value for the arrival column of the public relations, if they have one.
func (r *Rules) ArrivalValue(row *Row) []contract.Value {
	switch clocks := r.c.Time; {
	case clocks.Arrival == "":
		return nil
	case clocks.ArrivalIsDate:
		return []contract.Value{row.ArrivalDate}
	}
	return []contract.Value{row.Arrival}
}

// Quarantined returns a row as c_quarantine shows it when it arrives, with the names of the
// columns. A missing raw value is nil, and a typed one is as in Raw.
func (r *Rules) Quarantined(row *Row) (names []string, values []contract.Value) {
	c := r.c
	payload, _ := r.Payload(row.Raw)
	show := func(name string, raw any, isSecret bool) {
		if raw == "" {
			raw = nil
		} else if raw != nil && isSecret {
			raw = Mask
		}
		names, values = append(names, name), append(values, typed.AsText(raw))
	}
	for _, f := range c.Fields {
		show(f.Name, RawValue(f, row, payload), c.Masks(f))
	}
	if text := row.Raw[c.Source.Payload]; c.Source.Payload != "" {
		if row.Stored != nil {
			text = row.Stored.Payload
		}
		// A payload may repeat a sensitive field that has a column of its own.
		show(c.Source.Payload, text, slices.ContainsFunc(c.Fields, func(f *contract.Field) bool { return f.Sensitive }))
	}
	if c.Time.Arrival != "" {
		names = append(names, c.Time.Arrival)
	}
	return append(names, "_arrival_date", "_reasons"), append(append(values, r.ArrivalValue(row)...), row.ArrivalDate, strings.Join(row.Reasons, ","))
}

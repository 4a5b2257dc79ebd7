package reference

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// stored is all that an intake holds of a row, which is less than the source had.
// Its maps are by the name of a field, and outlast that field's removal.
type stored struct {
	// values is nil unless the row is valid, or once was.
	values map[string]contract.Value
	// raws and payload are those of a row that has always been quarantined.
	raws    map[string]any
	payload any
	// unreadable says that some of those were masked, or blanked by keep_for.
	unreadable bool
}

// holds returns what the intake holds of one of its rows.
func (in *Intake) holds(row *Row) *stored {
	r, held := in.rules, &stored{raws: map[string]any{}}
	switch {
	case row.stored != nil:
		*held = *row.stored
		held.values, held.raws = maps.Clone(held.values), maps.Clone(held.raws)
	case row.Valid():
		held.values = map[string]contract.Value{}
		for i, f := range r.c.Fields {
			held.values[f.Name] = row.Values[i]
		}
	default:
		payload, _ := r.payload(row.Raw)
		for _, f := range r.c.Fields {
			held.raws[f.Name] = rawValue(f, row, payload)
		}
		if text, _ := row.Raw[r.c.Source.Payload].(string); text != "" {
			held.payload = text
		}
	}
	for _, f := range r.c.Fields {
		if f.Sensitive && held.raws[f.Name] != nil {
			held.raws[f.Name], held.unreadable = mask, true
		}
		if f.Sensitive && held.payload != nil {
			held.payload, held.unreadable = mask, true
		}
	}
	if keepFor := r.c.OnViolation.KeepFor; held.values == nil && keepFor > 0 && int(r.date(in.Cutoff)-row.ArrivalDate) > keepFor {
		held.raws, held.payload, held.unreadable = map[string]any{}, nil, true
	}
	return held
}

// judgeStored judges a row of an intake under these rules, without the source.
func (r *Rules) judgeStored(in *Intake, old *Row) *Row {
	c, older, held := r.c, in.rules.c, in.holds(old)
	row := &Row{
		Raw: old.Raw, Number: old.Number, stored: held, Values: make([]contract.Value, len(c.Fields)),
		Arrived: true, Arrival: old.Arrival, ArrivalDate: r.date(old.Arrival),
	}
	for _, f := range c.Fields {
		if former := predecessor(older, c, f); former != nil && held.values != nil {
			held.values[f.Name] = held.values[former.Name]
		} else if former != nil {
			held.raws[f.Name] = held.raws[former.Name]
		}
	}
	switch {
	case held.values != nil:
		r.applyRulesAgain(row)
	case held.unreadable:
		// The verdict stands. A version of a mutable source still hides the older ones of its key.
		for i, f := range c.Fields {
			if former := predecessor(older, c, f); former != nil && slices.Contains(c.Grain.Key, f) {
				row.Values[i], _ = converted(f, in.rules.Value(old, former))
			}
		}
		row.Reasons, row.Key = old.Reasons, r.Group(row, c.Grain.Key)
	default:
		_, payloadFault := r.payload(Raw{c.Source.Payload: held.payload})
		if r.judge(row, nil, payloadFault); row.Valid() {
			row.stored = nil
			row.stored = (&Intake{rules: r}).holds(row)
		}
		return row
	}
	if amount, former := c.OnViolation.HoldAmount, older.OnViolation.HoldAmount; amount != nil {
		if row.Weight = old.Weight; former == nil || former.Field != predecessor(older, c, amount.Field) {
			row.Weight = weigh(amount.Field, r.Value(row, amount.Field))
		}
	}
	return row
}

// applyRulesAgain judges a row by the typed values that the intake holds.
func (r *Rules) applyRulesAgain(row *Row) {
	faults := make([]Fault, len(r.c.Fields))
	for i, f := range r.c.Fields {
		row.Values[i], faults[i] = converted(f, row.stored.values[f.Name])
	}
	r.applyRules(row, faults, "")
	// A value that no longer fits its type is lost, and so the row's verdict stands for good.
	if slices.ContainsFunc(row.Reasons, func(reason string) bool { return strings.HasPrefix(reason, string(BadType)+":") }) {
		row.stored.values, row.stored.unreadable = nil, true
	}
}

// converted returns a stored value as a field's type has it.
func converted(f *contract.Field, value contract.Value) (contract.Value, Fault) {
	if value == nil {
		return nil, ""
	}
	return ReadText(f.Type, Text(value), nil)
}

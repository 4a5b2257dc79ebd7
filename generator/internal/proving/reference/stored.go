package reference

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// holds returns what the intake holds of one of its rows.
func (in *Intake) holds(row *Row) *stored {
	r, held := in.rules, &stored{raws: map[string]any{}, unknown: map[string]bool{}}
	switch {
	case row.stored != nil:
		*held = *row.stored
		held.values, held.raws, held.unknown = maps.Clone(held.values), maps.Clone(held.raws), maps.Clone(held.unknown)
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
		if (f.Sensitive || r.c.Masks(f) && isText(f) || in.staysMasked(f.Name, row)) && held.raws[f.Name] != nil {
			held.raws[f.Name], held.unreadable = mask, true
		}
		if (f.Sensitive || in.staysMasked(r.c.Source.Payload, row)) && held.payload != nil {
			held.payload, held.unreadable = mask, true
		}
	}
	if keepFor := r.c.OnViolation.KeepFor; held.values == nil && keepFor > 0 && int(r.date(in.Cutoff)-row.ArrivalDate) > keepFor {
		held.raws, held.payload, held.unreadable = map[string]any{}, nil, true
	}
	return held
}

func isText(f *contract.Field) bool { return RawType(f) == "string" || RawType(f) == "json" }

func (in *Intake) staysMasked(name string, row *Row) bool {
	if in == nil {
		return false
	}
	last, isMasked := in.maskedTo[name]
	return isMasked && row.ArrivalDate <= last
}

// judgeStored judges a row of an intake under these rules, without the source.
func (r *Rules) judgeStored(in, after *Intake, old *Row) *Row {
	c, older, held := r.c, in.rules.c, in.holds(old)
	row := &Row{
		Raw: old.Raw, Number: old.Number, stored: held, Values: make([]contract.Value, len(c.Fields)),
		Arrived: true, Arrival: old.Arrival, ArrivalDate: r.date(old.Arrival),
	}
	for _, f := range older.Fields {
		if f.Sensitive && c.Field(f.Name) == nil {
			defer delete(held.values, f.Name)
		}
	}
	for _, f := range c.Fields {
		former := predecessor(older, c, f)
		held.unknown[f.Name] = former == nil || held.unknown[former.Name]
		if former != nil && held.values != nil {
			held.values[f.Name] = held.values[former.Name]
		} else if former != nil {
			held.raws[f.Name] = held.raws[former.Name]
		}
		if held.values != nil && former != nil && after.Redefined && !isReadAlike(former, f) {
			held.values[f.Name] = reread(f, held.values[f.Name])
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
		if r.judgeFields(row, nil, payloadFault); row.Valid() {
			row.stored = nil
			row.stored = (&Intake{rules: r}).holds(row)
			row.stored.unknown = held.unknown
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

func isReadAlike(a, b *contract.Field) bool {
	return a.Type == b.Type && slices.Equal(a.MissingValues, b.MissingValues) && reflect.DeepEqual(a.Round, b.Round)
}

// reread applies a field's missing_values and round to a value that was read without them.
func reread(f *contract.Field, value contract.Value) contract.Value {
	if value == nil || slices.ContainsFunc(f.MissingValues, func(text string) bool {
		if _, isString := value.(string); isString || f.Type == contract.String {
			return Text(value) == text
		}
		listed, fault := ReadValue(&contract.Field{Type: f.Type, Epoch: f.Epoch, Zone: cmp.Or(f.Zone, time.UTC)}, text)
		stored, _ := converted(f, value)
		return fault == "" && Compare(stored, listed) == 0
	}) {
		return nil
	}
	if f.Round != nil {
		if rounded, fault := readRounded(f, Text(value)); fault == "" {
			return rounded
		}
	}
	return value
}

// applyRulesAgain judges a row by the typed values that the intake holds.
func (r *Rules) applyRulesAgain(row *Row) {
	faults := make([]Fault, len(r.c.Fields))
	for i, f := range r.c.Fields {
		row.Values[i], faults[i] = converted(f, row.stored.values[f.Name])
		row.losesValue = row.losesValue || faults[i] != ""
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

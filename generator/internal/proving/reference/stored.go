package reference

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// holds returns what the intake holds of one of its rows.
func (in *Intake) holds(row *rowrules.Row) *rowrules.Stored {
	r, held := in.rules, &rowrules.Stored{Raws: map[string]any{}, Unknown: map[string]bool{}}
	switch {
	case row.Stored != nil:
		*held = *row.Stored
		held.Values, held.Raws, held.Unknown = maps.Clone(held.Values), maps.Clone(held.Raws), maps.Clone(held.Unknown)
	case row.Valid():
		held.Values = map[string]contract.Value{}
		for i, f := range r.c.Fields {
			held.Values[f.Name] = row.Values[i]
		}
	default:
		payload, _ := r.Payload(row.Raw)
		for _, f := range r.c.Fields {
			held.Raws[f.Name] = rowrules.RawValue(f, row, payload)
		}
		if text, _ := row.Raw[r.c.Source.Payload].(string); text != "" {
			held.Payload = text
		}
	}
	for _, f := range r.c.Fields {
		if (f.Sensitive || r.c.Masks(f) && isText(f) || in.staysMasked(f.Name, row)) && held.Raws[f.Name] != nil {
			held.Raws[f.Name] = rowrules.Mask
		}
		if (f.Sensitive || in.staysMasked(r.c.Source.Payload, row)) && held.Payload != nil {
			held.Payload, held.Unreadable = rowrules.Mask, true
		}
	}
	if keepFor := r.c.OnViolation.KeepFor; held.Values == nil && keepFor > 0 && int(r.date(in.Cutoff)-row.ArrivalDate) > keepFor {
		held.Raws, held.Payload, held.Unreadable = map[string]any{}, nil, true
	}
	return held
}

func isText(f *contract.Field) bool { return RawType(f) == "string" || RawType(f) == "json" }

func (in *Intake) staysMasked(name string, row *rowrules.Row) bool {
	if in == nil {
		return false
	}
	last, isMasked := in.maskedTo[name]
	return isMasked && row.ArrivalDate <= last
}

// judgeStored judges a row of an intake under these rules, without the source.
func (r *Rules) judgeStored(in, after *Intake, old *rowrules.Row, hasRemoved bool) *rowrules.Row {
	c, older, held := r.c, in.rules.c, in.holds(old)
	row := &rowrules.Row{
		Raw: old.Raw, Number: old.Number, Stored: held, Values: make([]contract.Value, len(c.Fields)),
		Arrived: true, Arrival: old.Arrival, ArrivalDate: r.dateOf(old),
	}
	if c.Time.ArrivalIsDate || c.Time.Arrival == "" {
		row.Arrival = row.ArrivalDate.Start(c.Time.Zone)
	}
	for _, f := range older.Fields {
		if f.Sensitive && c.Field(f.Name) == nil {
			defer delete(held.Values, f.Name)
			defer delete(held.Raws, f.Name)
		}
	}
	for _, f := range c.Fields {
		former := predecessor(older, c, f)
		if removed := in.removed[old.Number]; hasRemoved && removed != nil && former == nil {
			if held.Raws[f.Name] = removed.Raws[f.Name]; held.Values != nil {
				held.Values[f.Name] = removed.Values[f.Name]
			}
		}
		held.Unknown[f.Name] = former == nil || held.Unknown[former.Name]
		if former != nil && held.Values != nil {
			held.Values[f.Name] = held.Values[former.Name]
		} else if former != nil {
			held.Raws[f.Name] = held.Raws[former.Name]
		}
		if held.Values != nil && former != nil && after.Redefined && !isReadAlike(former, f) {
			held.Values[f.Name] = reread(f, held.Values[f.Name])
		}
	}
	held.KeepsVerdict = held.Unreadable || slices.ContainsFunc(c.Fields, func(f *contract.Field) bool { return held.Raws[f.Name] == rowrules.Mask })
	switch {
	case held.Values != nil:
		r.applyRulesAgain(row, old.Warnings)
	case held.KeepsVerdict:
		// The verdict stands. A version of a mutable source still hides the older ones of its key.
		for i, f := range c.Fields {
			if former := predecessor(older, c, f); former != nil && slices.Contains(c.Grain.Key, f) {
				row.Values[i], _ = converted(f, in.rules.Value(old, former))
			}
		}
		row.Reasons, row.Key = old.Reasons, r.Group(row, c.Grain.Key)
	default:
		_, payloadFault := r.Payload(rowrules.Raw{c.Source.Payload: held.Payload})
		for _, f := range c.Fields {
			held.Raws[f.Name] = rowrules.RawValue(f, row, nil) // one that now counts as missing is not stored
		}
		if r.JudgeFields(row, nil, payloadFault); row.Valid() {
			row.Stored = nil
			row.Stored = (&Intake{rules: r}).holds(row)
			row.Stored.Unknown = held.Unknown
		}
		return row
	}
	if amount, former := c.OnViolation.HoldAmount, older.OnViolation.HoldAmount; amount != nil {
		if row.Weight = old.Weight; former == nil || former.Field != predecessor(older, c, amount.Field) && !old.Delete {
			row.Weight = typed.Weigh(amount.Field, r.Value(row, amount.Field))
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
			return typed.Text(value) == text
		}
		listed, fault := typed.ReadValue(&contract.Field{Type: f.Type, Epoch: f.Epoch, Zone: cmp.Or(f.Zone, time.UTC)}, text)
		stored, _ := converted(f, value)
		return fault == "" && typed.Compare(stored, listed) == 0
	}) {
		return nil
	}
	if f.Round != nil {
		if rounded, fault := typed.ReadRounded(f, typed.Text(value)); fault == "" {
			return rounded
		}
	}
	return value
}

// applyRulesAgain judges a row by the typed values that the intake holds.
func (r *Rules) applyRulesAgain(row *rowrules.Row, warnings []string) {
	faults := make([]typed.Fault, len(r.c.Fields))
	for i, f := range r.c.Fields {
		row.Values[i], faults[i] = converted(f, row.Stored.Values[f.Name])
		row.LosesValue = row.LosesValue || faults[i] != ""
		// An unreadable value was not missing, and takes no default.
		if f.Default != nil && f.Type != contract.Date && f.Type != contract.Timestamp && slices.Contains(warnings, string(typed.BadType)+":"+f.Name) {
			faults[i] = typed.BadType
		}
	}
	r.ApplyRules(row, faults, "")
	for i, f := range r.c.Fields {
		if row.Stored.Values[f.Name] == nil {
			row.Stored.Values[f.Name] = row.Values[i] // a default, which so outlasts a rollback
		}
	}
	// A value that no longer fits its type is lost, and so the row's verdict stands for good.
	if slices.ContainsFunc(row.Reasons, func(reason string) bool { return strings.HasPrefix(reason, string(typed.BadType)+":") }) {
		row.Stored.Values, row.Stored.Unreadable = nil, true
	}
}

// converted returns a stored value as a field's type has it.
func converted(f *contract.Field, value contract.Value) (contract.Value, typed.Fault) {
	if _, isFloat := value.(float64); value == nil || isFloat && f.Type == contract.Float {
		return value, ""
	}
	return typed.ReadText(f.Type, typed.Text(value), nil)
}

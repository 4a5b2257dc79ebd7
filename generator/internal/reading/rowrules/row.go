// Package rowrules judges single rows by a contract, as docs/rules.md defines it. The evaluator
// and the tools share it, and the SQL generator never does.
package rowrules

import (
	"regexp"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// Raw is a source row: each column's value, typed as in target.Row, but with a
// Raw for a struct and a []any for an array. A string in a column of another
// type is read as that type's text form, and a json.RawMessage as in a payload,
// because data files hold them so.
type Raw = map[string]any

// Row is a source row that has been read and validated.
type Row struct {
	Raw Raw
	// Number tells the rows of a source apart, whichever contract has judged them.
	Number int
	// Excluded is true for a row that does not meet source.where.
	Excluded bool
	// Arrived is false for a row with no readable arrival, or one before 1900.
	// Where the arrival is a date, Arrival is the start of that date.
	Arrived     bool
	Arrival     time.Time
	ArrivalDate contract.Day
	// Values has one value for each field: nil if missing or unreadable.
	Values []contract.Value
	// Key is equal for the copies of a key, and empty if it cannot be read. With
	// delivery.same_day, that of a valid row also has the day of its event.
	Key string
	// Day is set for a valid row that is not a delete marker.
	Day     contract.Day
	Delete  bool
	Reasons []string // sorted; none for a valid row
	// Warnings has the sorted reasons that a valid row earns from fields with
	// on_violation: warn.
	Warnings []string
	// Weight is what the row weighs for hold_amount.
	Weight decimal.Decimal

	// Truncates marks a delete marker with no key, which ranks among the versions of every key.
	Truncates bool
	// Previous is the delete marker of the key that the row has left. Such a marker IsPrevious.
	Previous   *Row
	IsPrevious bool
	// Found marks a delete marker that is no row of the source: a run found that its key had vanished.
	Found bool
	// Stored is set for a row that was judged again without the source.
	Stored *Stored
	// LosesValue says that one of its stored values did not fit then.
	LosesValue bool
}

// Stored is all that an intake holds of a row, which is less than the source had.
// Its maps are by the name of a field, and outlast that field's removal.
type Stored struct {
	// Values is nil unless the row is valid, or once was.
	Values map[string]contract.Value
	// Raws and payload are those of a row that has always been quarantined.
	Raws    map[string]any
	Payload any
	// Unreadable says that those are lost for good, as by keep_for. KeepsVerdict also holds while the contract reads a masked one.
	Unreadable, KeepsVerdict bool
	// Unknown has the fields that were added when the source no longer had the row.
	Unknown map[string]bool
}

// Valid reports whether the row breaks no rule.
func (r *Row) Valid() bool { return len(r.Reasons) == 0 }

// Rules applies what a contract says of one row at a time. It is safe for concurrent use.
type Rules struct {
	c        *contract.Contract
	patterns map[*contract.Field]*regexp.Regexp
	earliest time.Time
}

// New returns the rules of a loaded contract.
func New(c *contract.Contract) *Rules {
	r := &Rules{c: c, patterns: map[*contract.Field]*regexp.Regexp{}, earliest: c.Time.Earliest.Start(c.Time.Zone)}
	for _, f := range c.Fields {
		if f.Pattern != "" {
			r.patterns[f] = regexp.MustCompile(`^(?:` + f.Pattern + `)$`)
		}
	}
	return r
}

// Value returns a row's value of one of the contract's own fields.
func (r *Rules) Value(row *Row, f *contract.Field) contract.Value {
	return row.Values[slices.Index(r.c.Fields, f)]
}

// meets reports whether a row has one of a clause's values, or with Not none of them.
func (r *Rules) meets(row *Row, clause contract.Clause) bool {
	return IsAmong(r.Value(row, clause.Field), clause.Values) != clause.Not
}

// Judge reads and validates one source row. With no time.arrival, the verdict
// can depend on the cutoff as well: see AsOf.
func (r *Rules) Judge(raw Raw) *Row {
	row := &Row{Raw: raw}
	payload, payloadFault := r.Payload(raw)
	r.readArrival(row, payload)
	return r.JudgeFields(row, payload, payloadFault)
}

// JudgeFields completes a row whose arrival has been set.
func (r *Rules) JudgeFields(row *Row, payload []Member, payloadFault typed.Fault) *Row {
	c := r.c
	if payloadFault != "" {
		row.Reasons = append(row.Reasons, string(payloadFault)+":"+c.Source.Payload)
	}
	row.Values = make([]contract.Value, len(c.Fields))
	faults := make([]typed.Fault, len(c.Fields))
	for i, f := range c.Fields {
		value := RawValue(f, row, payload)
		if value != nil {
			row.Values[i], faults[i] = typed.ReadValue(f, value)
		}
		if hold := c.OnViolation.HoldAmount; hold != nil && hold.Field == f {
			row.Weight = typed.Weigh(f, value)
		}
	}
	return r.ApplyRules(row, faults, payloadFault)
}

// ApplyRules completes a row whose values have been read, with these faults.
func (r *Rules) ApplyRules(row *Row, faults []typed.Fault, payloadFault typed.Fault) *Row {
	c := r.c
	for i, f := range c.Fields {
		if row.Values[i] == nil && faults[i] == "" {
			row.Values[i] = f.Default
		}
	}
	row.Truncates = r.isMarked(row, c.Delivery.TruncateWhen)
	row.Delete = row.Truncates || r.isMarked(row, c.Delivery.DeleteWhen)
	row.Excluded = !r.isInput(row, row.Delete)
	previous := r.previous(row)
	for i, f := range c.Fields {
		switch {
		case row.Delete && !r.keptInMarker(f), row.Truncates && slices.Contains(c.Grain.Key, f):
			row.Values[i] = nil
		case row.Delete && !c.ChecksInMarker(f):
		case payloadFault != "" && f.Origin.InPayload:
		case faults[i] != "":
			row.record(f, faults[i])
		default:
			row.record(f, r.check(f, row.Values[i], row)...)
		}
	}
	slices.Sort(row.Reasons)
	slices.Sort(row.Warnings)
	row.Reasons = slices.Compact(row.Reasons)
	row.Key = r.Group(row, c.Grain.Key)
	if !row.Valid() {
		row.Warnings = nil
		return row
	}
	if !row.Delete {
		row.Day = r.DayOf(r.Value(row, c.Time.Event))
	}
	if c.Delivery.SameDay {
		row.Key = r.KeyOf(row)
	}
	row.Previous = previous
	return row
}

func (r *Rules) isMarked(row *Row, condition contract.Condition) bool {
	return len(condition) > 0 && !slices.ContainsFunc(condition, func(clause contract.Clause) bool { return !r.meets(row, clause) })
}

// previous returns the marker that deletes the key which a row has left, or nil.
func (r *Rules) previous(row *Row) *Row {
	if len(r.c.Delivery.PreviousKey) == 0 || row.Truncates {
		return nil
	}
	marker := *row
	marker.Values, marker.Delete, marker.IsPrevious, marker.Weight = slices.Clone(row.Values), true, true, decimal.Zero
	for i, f := range r.c.Delivery.PreviousKey {
		if value := r.Value(row, f); value != nil {
			marker.Values[slices.Index(r.c.Fields, r.c.Grain.Key[i])] = value
		}
	}
	if marker.Key = r.KeyOf(&marker); marker.Key == r.KeyOf(row) {
		return nil
	}
	marker.Excluded = !r.isInput(&marker, true)
	for i, f := range r.c.Fields {
		if !r.keptInMarker(f) {
			marker.Values[i] = nil
		}
	}
	return &marker
}

// WithPrevious returns a row, and the marker of the key that it has left.
func (r *Row) WithPrevious() []*Row {
	if r.Previous == nil {
		return []*Row{r}
	}
	r.Previous.Number, r.Previous.Stored = r.Number, r.Stored
	return []*Row{r, r.Previous}
}

// KeyOf returns the Key of a valid row.
func (r *Rules) KeyOf(row *Row) string {
	key := r.Group(row, r.c.Grain.Key)
	if event := r.Value(row, r.c.Time.Event); r.c.Delivery.SameDay && event != nil {
		return typed.Identity(key, r.DayOf(event))
	}
	return key
}

// record notes the rules of a field that the row breaks.
func (r *Row) record(f *contract.Field, faults ...typed.Fault) {
	list := &r.Reasons
	if f.Warns {
		list = &r.Warnings
	}
	for _, fault := range faults {
		*list = append(*list, string(fault)+":"+f.Name)
	}
}

// isInput reports whether a row meets source.where. A clause lets a stored row pass
// whose value for it may never have been stored.
func (r *Rules) isInput(row *Row, isDelete bool) bool {
	for _, clause := range r.c.Source.Where {
		f := clause.Field
		isUnknown := row.Stored != nil && r.Value(row, f) == nil && (r.c.Delivery.Keep == contract.KeepLatest || row.Stored.Unknown[f.Name] || isDelete && !r.keptInMarker(f))
		if !isUnknown && !r.meets(row, clause) {
			return false
		}
	}
	return row.Stored != nil && row.Stored.Values != nil || r.meetsPayloadWhere(row.Raw)
}

func (r *Rules) meetsPayloadWhere(raw Raw) bool {
	clause := r.c.Source.PayloadWhere
	if clause == nil {
		return true
	}
	var text contract.Value
	if payload, _ := raw[r.c.Source.Payload].(string); payload != "" {
		text = payload
	}
	return IsAmong(text, clause.Values) != clause.Not
}

// DayOf returns the day of an event. Before time.day_starts on the clock, that is the day before its date.
func (r *Rules) DayOf(event contract.Value) contract.Day {
	if t, ok := event.(time.Time); ok {
		if hour, minute, _ := t.In(r.c.Time.Zone).Clock(); time.Duration(60*hour+minute)*time.Minute < r.c.Time.DayStarts {
			return r.dateOf(event) - 1
		}
	}
	return r.dateOf(event)
}

func (r *Rules) dateOf(event contract.Value) contract.Day {
	if t, ok := event.(time.Time); ok {
		return typed.DateIn(t, r.c.Time.Zone)
	}
	return event.(contract.Day)
}

func (r *Rules) keptInMarker(f *contract.Field) bool {
	return r.c.ChecksInMarker(f) || f.EndsVersions || slices.Contains(r.c.Delivery.PreviousKey, f)
}

// check returns the rules that a readable or missing value breaks.
func (r *Rules) check(f *contract.Field, value contract.Value, row *Row) (faults []typed.Fault) {
	c := r.c
	inForce := f.Since == nil || row.ArrivalDate >= *f.Since
	if value == nil {
		if f.Required && inForce || f == c.Time.Event || slices.Contains(c.Delivery.Sequence, f) || slices.Contains(c.Grain.Key, f) {
			return []typed.Fault{typed.Missing}
		}
		return nil
	}
	if f == c.Time.Event && !r.plausible(value, row) {
		faults = append(faults, typed.BadRange)
	}
	if !inForce {
		return faults
	}
	return append(faults, r.Breaches(f, value)...)
}

// Breaches returns which of min, max, values and pattern a value breaks.
func (r *Rules) Breaches(f *contract.Field, value contract.Value) (faults []typed.Fault) {
	if f.Min != nil && typed.Compare(value, f.Min) < 0 || f.Max != nil && typed.Compare(value, f.Max) > 0 {
		faults = append(faults, typed.BadRange)
	}
	if len(f.Values) > 0 && !IsAmong(value, f.Values) {
		faults = append(faults, typed.BadEnum)
	}
	if text, ok := value.(string); ok && f.Pattern != "" && !r.patterns[f].MatchString(text) {
		faults = append(faults, typed.BadFormat)
	}
	return faults
}

// plausible reports whether an event lies between time.earliest and time.max_ahead.
func (r *Rules) plausible(event contract.Value, row *Row) bool {
	latest := r.latestArrival(row).Add(r.c.Time.MaxAhead)
	if t, ok := event.(time.Time); ok {
		return !t.Before(r.earliest) && (!row.Arrived || !t.After(latest))
	}
	day := event.(contract.Day)
	return day >= r.c.Time.Earliest && (!row.Arrived || day <= typed.DateIn(latest, r.c.Time.Zone))
}

// IsAmong reports whether a value, which may be null, is listed.
func IsAmong(value contract.Value, values []contract.Value) bool {
	return slices.ContainsFunc(values, func(v contract.Value) bool { return typed.Compare(value, v) == 0 })
}

// Package reference states the rules of docs/rules.md in plain Go. It sees a
// contract and rows, never SQL, and is what the generated SQL is held to.
package reference

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Raw is a source row: each column's value, typed as in target.Row, but with a
// Raw for a struct. A string in a column of another type is read as that
// type's text form, and a json.RawMessage as in a payload: files hold them so.
type Raw = map[string]any

// Row is a source row that has been read and validated.
type Row struct {
	Raw Raw
	// Arrived is false for a row with no arrival time, or one before 1900.
	Arrived     bool
	Arrival     time.Time
	ArrivalDate contract.Day
	// Values has one value for each field: nil if missing or unreadable.
	Values []contract.Value
	// Key is equal for the copies of a key, and empty if it cannot be read.
	Key string
	// Day is set for a valid row that is not a delete marker.
	Day     contract.Day
	Delete  bool
	Reasons []string // sorted; none for a valid row
	// Weight is what the row weighs for hold_amount.
	Weight decimal.Decimal
}

// Valid reports whether the row breaks no rule.
func (r *Row) Valid() bool { return len(r.Reasons) == 0 }

// Rules applies one contract. It is safe for concurrent use.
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

// Value returns a row's value of a field.
func (r *Rules) Value(row *Row, f *contract.Field) contract.Value {
	return row.Values[slices.Index(r.c.Fields, f)]
}

// Judge reads and validates one source row.
func (r *Rules) Judge(raw Raw) *Row {
	c := r.c
	row := &Row{Raw: raw, ArrivalDate: math.MaxInt32, Values: make([]contract.Value, len(c.Fields))}
	if arrival, ok := raw[c.Time.Arrival].(time.Time); ok && arrival.UTC().Year() >= 1900 {
		row.Arrived, row.Arrival, row.ArrivalDate = true, truncate(arrival), DateIn(arrival, c.Time.Zone)
	}
	payload, payloadFault := r.payload(raw)
	if payloadFault != "" {
		row.Reasons = append(row.Reasons, string(payloadFault)+":"+c.Source.Payload)
	}
	faults := make([]Fault, len(c.Fields))
	for i, f := range c.Fields {
		value := rawValue(f, row, payload)
		if value != nil {
			row.Values[i], faults[i] = ReadValue(f, value)
		}
		if hold := c.OnViolation.HoldAmount; hold != nil && hold.Field == f {
			row.Weight = weigh(value)
		}
	}
	row.Delete = len(c.Delivery.DeleteWhen) > 0 && r.Meets(row, c.Delivery.DeleteWhen)
	for i, f := range c.Fields {
		switch {
		case row.Delete && !r.keptInMarker(f):
			row.Values[i] = nil
		case payloadFault != "" && f.Origin.InPayload:
		case faults[i] != "":
			row.Reasons = append(row.Reasons, string(faults[i])+":"+f.Name)
		default:
			for _, fault := range r.check(f, row.Values[i], row) {
				row.Reasons = append(row.Reasons, string(fault)+":"+f.Name)
			}
		}
	}
	slices.Sort(row.Reasons)
	row.Reasons = slices.Compact(row.Reasons)
	row.Key = r.Group(row, c.Grain.Key)
	if row.Valid() && !row.Delete {
		row.Day = r.dayOf(r.Value(row, c.Time.Event))
	}
	return row
}

func (r *Rules) dayOf(event contract.Value) contract.Day {
	if t, ok := event.(time.Time); ok {
		return DateIn(t, r.c.Time.Zone)
	}
	return event.(contract.Day)
}

// member is one key of a JSON object.
type member struct {
	name  string
	value gjson.Result
}

// payload returns the members of the row's payload, if the contract has one.
func (r *Rules) payload(raw Raw) ([]member, Fault) {
	if r.c.Source.Payload == "" {
		return nil, ""
	}
	text, _ := raw[r.c.Source.Payload].(string)
	if text == "" {
		return nil, Missing
	}
	object := gjson.Parse(text)
	if !object.IsObject() || !gjson.Valid(text) || escapesNonText(text) {
		return nil, BadFormat
	}
	members := make([]member, 0, len(r.c.Fields))
	object.ForEach(func(name, value gjson.Result) bool {
		members = append(members, member{name.Str, value})
		return true
	})
	return members, ""
}

// jsonEscape matches a surrogate pair, a NUL or lone surrogate (its group), or another escape.
var jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\u0000|\\ud[89a-f]..)|\\.`)

func escapesNonText(text string) bool {
	return strings.Contains(text, `\u`) &&
		slices.ContainsFunc(jsonEscape.FindAllStringSubmatch(text, -1), func(match []string) bool { return match[1] != "" })
}

// rawValue returns a field's raw value, or nil if it is missing.
func rawValue(f *contract.Field, row *Row, payload []member) any {
	value := lookUp(f.Origin, row.Raw, payload)
	if former := f.RenamedFrom; value == nil && former != nil && row.ArrivalDate < former.Until {
		return lookUp(former.Origin, row.Raw, payload)
	}
	return value
}

func lookUp(origin contract.Origin, raw Raw, payload []member) any {
	if origin.InPayload {
		at := slices.IndexFunc(payload, func(m member) bool { return m.name == origin.Path[0] })
		if at < 0 {
			return nil
		}
		value := payload[at].value
		for _, name := range origin.Path[1:] {
			if !value.IsObject() {
				return nil
			}
			value = value.Get(gjson.Escape(name))
		}
		return unlessMissing(value)
	}
	var value any = raw
	for _, name := range origin.Path {
		members, _ := value.(Raw)
		value = members[name]
	}
	if text, ok := value.(json.RawMessage); ok {
		return unlessMissing(gjson.ParseBytes(text))
	}
	if value == "" {
		return nil
	}
	return value
}

func unlessMissing(value gjson.Result) any {
	if value.Type == gjson.Null || jsonText(value) == "" {
		return nil
	}
	return value
}

func (r *Rules) keptInMarker(f *contract.Field) bool {
	return slices.Contains(r.c.Grain.Key, f) || slices.Contains(r.c.Delivery.Sequence, f) ||
		slices.ContainsFunc(r.c.Delivery.DeleteWhen, func(clause contract.Clause) bool { return clause.Field == f })
}

// check returns the rules that a readable or missing value breaks.
func (r *Rules) check(f *contract.Field, value contract.Value, row *Row) (faults []Fault) {
	c := r.c
	inForce := f.Since == nil || row.ArrivalDate >= *f.Since
	if value == nil {
		if f.Required && inForce || f == c.Time.Event || slices.Contains(c.Delivery.Sequence, f) || slices.Contains(c.Grain.Key, f) {
			return []Fault{Missing}
		}
		return nil
	}
	if f == c.Time.Event && !r.plausible(value, row) {
		faults = append(faults, BadRange)
	}
	if !inForce {
		return faults
	}
	return append(faults, r.Breaches(f, value)...)
}

// Breaches returns which of min, max, values and pattern a value breaks.
func (r *Rules) Breaches(f *contract.Field, value contract.Value) (faults []Fault) {
	if f.Min != nil && Compare(value, f.Min) < 0 || f.Max != nil && Compare(value, f.Max) > 0 {
		faults = append(faults, BadRange)
	}
	if len(f.Values) > 0 && !isAmong(value, f.Values) {
		faults = append(faults, BadEnum)
	}
	if text, ok := value.(string); ok && f.Pattern != "" && !r.patterns[f].MatchString(text) {
		faults = append(faults, BadFormat)
	}
	return faults
}

// plausible reports whether an event lies between time.earliest and time.max_ahead.
func (r *Rules) plausible(event contract.Value, row *Row) bool {
	latest := row.Arrival.Add(r.c.Time.MaxAhead)
	if t, ok := event.(time.Time); ok {
		return !t.Before(r.earliest) && (!row.Arrived || !t.After(latest))
	}
	day := event.(contract.Day)
	return day >= r.c.Time.Earliest && (!row.Arrived || day <= DateIn(latest, r.c.Time.Zone))
}

// Meets reports whether a condition holds for a row.
func (r *Rules) Meets(row *Row, condition contract.Condition) bool {
	for _, clause := range condition {
		if isAmong(r.Value(row, clause.Field), clause.Values) == clause.Not {
			return false
		}
	}
	return true
}

func isAmong(value contract.Value, values []contract.Value) bool {
	return slices.ContainsFunc(values, func(v contract.Value) bool { return Compare(value, v) == 0 })
}

// UnknownNames returns the names in a row that the contract does not know: its
// columns, or with a payload that payload's top-level keys.
func (r *Rules) UnknownNames(raw Raw) (names []string) {
	source := r.c.Source
	inPayload := source.Payload != ""
	if inPayload {
		payload, _ := r.payload(raw)
		for _, m := range payload {
			names = append(names, m.name)
		}
	} else {
		for name := range raw {
			if name != r.c.Time.Arrival && (source.Partition == nil || name != source.Partition.Column) {
				names = append(names, name)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		starts := func(o contract.Origin) bool { return o.InPayload == inPayload && o.Path[0] == name }
		return slices.Contains(source.Ignore, name) || slices.ContainsFunc(r.c.Fields, func(f *contract.Field) bool {
			return starts(f.Origin) || f.RenamedFrom != nil && starts(f.RenamedFrom.Origin)
		})
	})
	slices.Sort(names)
	return slices.Compact(names)
}

package rowrules

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// This file finds each field's raw value in a source row.

// Member is one key of a JSON object.
type Member struct {
	name  string
	value gjson.Result
}

// Payload returns the members of the row's payload, if the contract has one.
func (r *Rules) Payload(raw Raw) ([]Member, typed.Fault) {
	if r.c.Source.Payload == "" {
		return nil, ""
	}
	text, _ := raw[r.c.Source.Payload].(string)
	if text == "" {
		return nil, typed.Missing
	}
	object := gjson.Parse(text)
	if !object.IsObject() || !gjson.Valid(text) || escapesNonText(text) {
		return nil, typed.BadFormat
	}
	members := make([]Member, 0, len(r.c.Fields))
	object.ForEach(func(name, value gjson.Result) bool {
		members = append(members, Member{name.Str, value})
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

// RawValue returns a field's raw value, or nil if it is missing. The field's own
// place is tried first, then its former name, and then its fallback.
func RawValue(f *contract.Field, row *Row, payload []Member) any {
	if row.Stored != nil {
		if value := row.Stored.Raws[f.Name]; value != nil && (row.Stored.KeepsVerdict || !meansNone(f, value)) {
			return value
		}
		return nil
	}
	at := func(origin contract.Origin) any {
		if value := lookUp(origin, row.Raw, payload); value != nil && !meansNone(f, value) {
			return value
		}
		return nil
	}
	value := at(f.Origin)
	if former := f.RenamedFrom; value == nil && former != nil && row.ArrivalDate < former.Until {
		value = at(former.Origin)
	}
	if value == nil && f.Fallback != nil {
		value = at(*f.Fallback)
	}
	return value
}

// meansNone reports whether a raw value is one of the field's missing_values.
// Text is compared as it is written, and a typed column by its value.
func meansNone(f *contract.Field, raw any) bool {
	if len(f.MissingValues) == 0 {
		return false
	}
	text, isText := typed.AsText(raw).(string)
	if isText && slices.Contains(f.MissingValues, text) {
		return true
	}
	if f.AsText || f.Origin.InPayload {
		return false
	}
	stored := &contract.Field{Type: f.Type}
	if f.Epoch != 0 {
		stored.Type = contract.Integer
	}
	value, fault := typed.ReadValue(stored, raw)
	if isText && stored.Type == contract.Timestamp {
		value, fault = readUTC(text)
	}
	return fault == "" && slices.ContainsFunc(f.MissingValues, func(text string) bool {
		listed, fault := typed.ReadText(stored.Type, text, nil)
		if stored.Type == contract.Timestamp {
			listed, fault = readUTC(text)
		}
		return fault == "" && typed.Compare(value, listed) == 0
	})
}

// readUTC reads timestamp text of any year, in which no offset means UTC.
func readUTC(text string) (contract.Value, typed.Fault) {
	if value, fault := typed.ReadTimestamp(text, nil); fault == "" {
		return value, ""
	}
	return typed.ReadTimestamp(text+"Z", nil)
}

func lookUp(origin contract.Origin, raw Raw, payload []Member) any {
	if origin.InPayload {
		return lookUpJSON(origin, payload)
	}
	var value any = raw
	for i, name := range origin.Path {
		members, _ := value.(Raw)
		value = members[name]
		for _, index := range indexesAfter(origin, i) {
			elements, _ := value.([]any)
			if index >= len(elements) {
				return nil
			}
			value = elements[index]
		}
	}
	if text, ok := value.(json.RawMessage); ok {
		return unlessMissing(gjson.ParseBytes(text))
	}
	if value == "" {
		return nil
	}
	return value
}

func lookUpJSON(origin contract.Origin, payload []Member) any {
	at := slices.IndexFunc(payload, func(m Member) bool { return m.name == origin.Path[0] })
	if at < 0 {
		return nil
	}
	value := payload[at].value
	for i, name := range origin.Path {
		if i > 0 {
			if !value.IsObject() {
				return nil
			}
			value = value.Get(gjson.Escape(name))
		}
		for _, index := range indexesAfter(origin, i) {
			if !value.IsArray() {
				return nil
			}
			value = value.Get(strconv.Itoa(index))
		}
	}
	return unlessMissing(value)
}

// Place puts a raw value where an origin reads it, and makes the structs and
// arrays on the way. A nil does not replace a value that is there.
func Place(into Raw, origin contract.Origin, value any) { placed(into, origin.Steps(), value) }

func placed(holder any, steps []any, value any) any {
	if len(steps) == 0 {
		if value == nil {
			return holder
		}
		return value
	}
	if index, ok := steps[0].(int); ok {
		elements, _ := holder.([]any)
		elements = append(elements, make([]any, max(0, index+1-len(elements)))...)
		elements[index] = placed(elements[index], steps[1:], value)
		return elements
	}
	members, ok := holder.(Raw)
	if !ok {
		members = Raw{}
	}
	name := steps[0].(string)
	members[name] = placed(members[name], steps[1:], value)
	return members
}

// indexesAfter returns the array elements that a path takes after its name at i.
func indexesAfter(origin contract.Origin, i int) []int {
	if origin.Indexes == nil {
		return nil
	}
	return origin.Indexes[i]
}

func unlessMissing(value gjson.Result) any {
	if value.Type == gjson.Null || typed.JSONText(value) == "" {
		return nil
	}
	return value
}

// UnknownNames returns the names in a row that the contract does not know: its
// columns, or with a payload that payload's top-level keys.
func (r *Rules) UnknownNames(raw Raw) (names []string) {
	source := r.c.Source
	inPayload := source.Payload != ""
	if inPayload {
		payload, _ := r.Payload(raw)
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
			return starts(f.Origin) || f.Fallback != nil && starts(*f.Fallback) || f.RenamedFrom != nil && starts(f.RenamedFrom.Origin)
		})
	})
	slices.Sort(names)
	return slices.Compact(names)
}

package contract

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// A fingerprint identifies what a table's rows mean. The table stores it, and
// refuses to take rows of another. It is made from the contract and not from
// the SQL, so a new release of tidemark forces no rebuild. For the same reason
// it must never change for an existing contract. The keys of format 1, the first
// release, are therefore described by hand below in their released wording, and
// any later key adds a line from its record only where it is set.

// Fingerprints is a set of fingerprints.
type Fingerprints uint8

// The fingerprints that a key can belong to.
const (
	InIntake Fingerprints = 1 << iota
	InModel
	format1 // described by hand

	intakeFormat1 = InIntake | format1
	modelFormat1  = InModel | format1
)

// addKeys describes the keys under k that came after format 1.
func (d *description) addKeys(k key, path string, v view, which Fingerprints) {
	for _, child := range k.keys {
		path, v := path+"."+child.name, k.enter(v)
		switch {
		case child.name == "computed", child.name == "lookups": // a model describes those that it uses
		case child.name == "inputs":
			for _, input := range v.model.Inputs {
				d.addInput(input)
			}
		case child.name == "fields":
			for _, f := range v.Fields {
				d.addKeys(child, path+"."+f.Name, v.ofField(f), which)
			}
		case child.name == "measures" && child.form == formMaps:
			for _, m := range v.model.Measures {
				d.addKeys(child, path+"."+m.Name, v.ofMeasure(m), which)
			}
		case child.name == "models" && v.model == nil:
		case child.in&(which|format1) == which:
			text := Successors(nil).show(child.valueIn(v))
			d.add(path, text != "", text)
		default:
			d.addKeys(child, path, v, which)
		}
	}
}

// addInput describes a contract or a model that a select reads, with the columns that it may name.
func (d *description) addInput(input Input) {
	d.add("input", true, fmt.Sprint(input.Name, " ", input.Before, " ", input.After))
	d.add("by", input.Day != "" || input.Key != nil, fmt.Sprintf("%q %q", input.Day, input.Key))
	if input.Model != nil {
		d.add("model", true, input.Contract.ModelFingerprint(input.Model))
	} else if c := input.Contract; c != nil {
		d.add("arrival", true, fmt.Sprint(c.Time.Arrival, " ", c.Time.ArrivalIsDate))
		for _, f := range c.Fields {
			d.add("column", true, f.Name+" "+string(f.Type))
		}
		*d = append(*d, describeDerived(c.Derived())...)
	}
}

func fingerprint(description string) string {
	sum := sha256.Sum256([]byte(description))
	return hex.EncodeToString(sum[:4])
}

// description collects the settings that are not at their zero value.
type description []string

func (d *description) add(key string, isSet bool, value any) {
	if isSet {
		*d = append(*d, fmt.Sprintf("%s=%q", key, fmt.Sprint(value)))
	}
}

func (d description) String() string { return strings.Join(d, " ") }

func describeNames(fields []*Field) string {
	return fmt.Sprintf("%q", FieldNames(fields))
}

func describeValueSet(values []Value) string {
	texts := mapped(values, func(value Value) string {
		if value == nil {
			return "null"
		}
		return fmt.Sprintf("%q", FormatValue(value))
	})
	slices.Sort(texts)
	return strings.Join(texts, ",")
}

func describeCondition(condition Condition) string {
	texts := mapped(condition, func(clause Clause) string {
		if clause.Expr != nil {
			return clause.Expr.Tree.String()
		}
		return fmt.Sprintf("%q %t %s", clause.Field.Name, clause.Not, describeValueSet(clause.Values))
	})
	slices.Sort(texts)
	return strings.Join(texts, ";")
}

// Fingerprint identifies the condition, in whatever order it was written.
func (c Condition) Fingerprint() string {
	return fingerprint(describeCondition(c) + describeDerived(c.Fields()).String())
}

// describeDerived says how the derived ones among some fields are worked out, down to the contract's own.
func describeDerived(fields []*Field) (d description) {
	for _, f := range Closure(fields...) {
		var uses []string
		for _, used := range f.Uses() {
			uses = append(uses, used.Name+" "+string(used.Type))
		}
		if f.Expr != nil {
			d.add("computed", true, fmt.Sprintf("%q %s %q", f.Name, f.Expr.Tree, uses))
		} else if l := f.Lookup; l != nil {
			// Versions follow the values of a lookup, so its relation and its columns are left out.
			d.add("looked up", true, fmt.Sprintf("%q %s %s %q %t", f.Name, f.Type, l.Name, uses, l.Valid != nil))
		}
	}
	slices.Sort(d)
	return d
}

func describeOrigin(origin Origin) string {
	if origin.Indexes != nil {
		return fmt.Sprintf("%t %q %d", origin.InPayload, origin.Path, origin.Indexes)
	}
	return fmt.Sprintf("%t %q", origin.InPayload, origin.Path)
}

func describeField(f *Field) description {
	var d description
	d.add("name", true, f.Name)
	d.add("type", true, f.Type)
	d.add("origin", true, describeOrigin(f.Origin))
	d.add("required", f.Required, true)
	d.add("min", f.Min != nil, describeValueSet([]Value{f.Min}))
	d.add("max", f.Max != nil, describeValueSet([]Value{f.Max}))
	d.add("values", len(f.Values) > 0, describeValueSet(f.Values))
	d.add("pattern", f.Pattern != "", f.Pattern)
	d.add("text", f.AsText, true)
	d.add("epoch", f.Epoch != 0, f.Epoch)
	d.add("zone", f.Zone != nil, f.Zone)
	d.add("per", len(f.Per) > 0, describeNames(f.Per))
	d.add("sensitive", f.Sensitive, true)
	d.add("ends versions", f.EndsVersions, true)
	if f.Since != nil {
		d.add("since", true, *f.Since)
	}
	if old := f.RenamedFrom; old != nil {
		d.add("renamed", true, describeOrigin(old.Origin)+" "+old.Until.String())
	}
	return d
}

// IntakeFingerprint identifies what the intake's rows mean. It leaves out what only decides when rows are read or
// published, such as safety, thresholds and waivers.
func (c *Contract) IntakeFingerprint() string {
	var d description
	s := c.Source
	d.add("source", true, fmt.Sprintf("%q", []string{s.Name, s.Table, s.Schema, s.Database, s.Ref}))
	d.add("payload", s.Payload != "", fmt.Sprint(s.Payload, " ", s.PayloadIsJSON))
	d.add("mutable", s.Mutable, true)
	d.add("key", true, describeNames(c.Grain.Key))
	d.add("unique", len(c.Grain.Unique) > 0, fmt.Sprint(describeNames(c.Grain.Unique), " ", c.Reconcile.Days))
	d.add("event", true, c.Time.Event.Name)
	d.add("arrival", true, c.Time.Arrival)
	d.add("zone", true, c.Time.Zone)
	d.add("earliest", true, c.Time.Earliest)
	d.add("max_ahead", true, c.Time.MaxAhead)
	d.add("keep", true, c.Delivery.Keep)
	for _, f := range c.Delivery.Sequence {
		d.add("sequence", true, f.Name)
	}
	d.add("redelivery", c.Delivery.RedeliveryWithin > 0, c.Delivery.RedeliveryWithin)
	d.add("delete", len(c.Delivery.DeleteWhen) > 0, describeCondition(c.Delivery.DeleteWhen))
	if amount := c.OnViolation.HoldAmount; amount != nil {
		d.add("amount", true, amount.Field.Name)
	}
	for _, f := range c.Fields {
		d.add("field", true, describeField(f))
	}
	d.addKeys(contractKey, "", view{Contract: c}, InIntake)
	return fingerprint(d.String())
}

// ModelFingerprint identifies what a model's rows mean.
func (c *Contract) ModelFingerprint(m *Model) string {
	var d description
	typed := func(f *Field) string { return f.Name + " " + string(f.Type) }
	d.add("kind", true, m.Kind)
	d.add("day", true, m.Day)
	d.add("where", len(m.Where) > 0, describeCondition(m.Where))
	d.add("batch", m.From != nil, true)
	d.add("week", m.WeekStarts > 0, m.WeekStarts)
	columns := m.By
	if !m.HasMeasures() && m.Kind != SQL {
		columns = c.ShownFields(m)
		d.add("arrival", true, c.Time.Arrival)
	}
	for _, f := range columns {
		d.add("column", true, typed(f))
	}
	for _, measure := range m.Measures {
		d.add("measure", true, measure.Name+" "+string(measure.Agg))
		if measure.Field != nil {
			d.add("field", true, typed(measure.Field))
		}
		// Any field may decide which of two rows with one event comes first.
		d.add("order", measure.Agg.Picks(), mapped(c.Fields, typed))
		d.add("where", len(measure.Where) > 0, describeCondition(measure.Where))
		d.add("negate", len(measure.NegateWhen) > 0, describeCondition(measure.NegateWhen))
	}
	d = append(d, describeDerived(c.UsedBy(m))...)
	d.addKeys(contractKey, "", view{Contract: c}.ofModel(m), InModel)
	return fingerprint(d.String())
}

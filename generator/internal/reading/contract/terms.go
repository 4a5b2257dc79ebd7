package contract

import (
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Terms is what the intake's fingerprint is made from, in parts that can be compared.
// The intake stores them, so that a run under a changed contract can tell which arrival
// dates the change affects. Like the fingerprint, they must never change for an
// existing contract.
type Terms struct {
	// Meaning covers what makes the rows other rows: the source, the key, the clocks
	// and which copy wins. A change to it needs a full refresh.
	Meaning string
	// Shape covers the further settings that bear on rows of every date.
	Shape  string
	Fields []FieldTerms
}

// FieldTerms are the terms of one field.
type FieldTerms struct {
	ID string // of its name
	// Reading covers how a raw value becomes a typed one, and how both are stored.
	Reading string
	Places  []PlaceTerms // in the order in which they are tried
	Rules   []RuleTerms
	Since   *Day
	Warns   bool
}

// PlaceTerms is somewhere that a field is read from.
type PlaceTerms struct {
	ID    string
	Until *Day
}

// RuleTerms is one rule, with its limit as a number where limits can be ranked.
type RuleTerms struct {
	Name, Limit string
	Values      []string // a fingerprint of each allowed value
}

// nameID is a short form of a name that the generated macros can also work out, from
// a column's name in any case.
func nameID(name string) string {
	sum := md5.Sum([]byte(strings.ToLower(name)))
	return hex.EncodeToString(sum[:4])
}

// Terms takes the intake's fingerprint apart. Each part is the fingerprint of a copy of
// the contract without what the other parts cover, so a new key counts as a change of
// meaning, or of reading, until it is listed here.
func (c *Contract) Terms() Terms {
	shape := *c
	shape.Fields, shape.Time.Earliest, shape.Time.MaxAhead = nil, 0, 0
	meaning := shape
	meaning.Grain.Unique, meaning.Delivery.RedeliveryWithin, meaning.OnViolation.HoldAmount = nil, 0, nil

	var groups description
	terms := Terms{Meaning: meaning.IntakeFingerprint()}
	for _, f := range c.Fields {
		groups.add(f.Name, len(f.Per) > 0, describeNames(f.Per))
		terms.Fields = append(terms.Fields, c.fieldTerms(f))
	}
	// One sensitive field masks the payload of every quarantined row.
	groups.add("_payload", c.Source.Payload != "" && slices.ContainsFunc(c.Fields, func(f *Field) bool { return f.Sensitive }), "masked")
	terms.Shape = fingerprint(shape.IntakeFingerprint() + groups.String())
	return terms
}

func (c *Contract) fieldTerms(f *Field) FieldTerms {
	reading := *f
	reading.Name, reading.Origin, reading.RenamedFrom, reading.Fallback = "", Origin{InPayload: f.Origin.InPayload, Path: []string{""}}, nil, nil
	reading.Required, reading.Min, reading.Max, reading.Values, reading.Pattern, reading.Since = false, nil, nil, nil, "", nil
	alone := Contract{Fields: []*Field{&reading}, Time: Time{Event: &reading, Zone: time.UTC}}

	terms := FieldTerms{ID: nameID(f.Name), Reading: alone.IntakeFingerprint(), Since: f.Since, Warns: f.Warns}
	place := func(origin Origin, until *Day) {
		id := nameID(origin.Path[0])
		// A payload's keys differ by their case, and so do quoted columns.
		if len(origin.Steps()) > 1 || origin.Path[0] != strings.ToLower(origin.Path[0]) {
			id = fingerprint(fmt.Sprintf("%#v", origin.Steps()))
		}
		terms.Places = append(terms.Places, PlaceTerms{id, until})
	}
	place(f.Origin, nil)
	if former := f.RenamedFrom; former != nil {
		place(former.Origin, &former.Until)
	}
	if f.Fallback != nil {
		place(*f.Fallback, nil)
	}

	isEvent := f == c.Time.Event
	for _, rule := range []struct {
		name    string
		applies bool
		limit   Value
	}{
		{"required", f.Required, ""},
		{"min", f.Min != nil, f.Min},
		{"max", f.Max != nil, f.Max},
		{"pattern", f.Pattern != "", fingerprint(f.Pattern)},
		{"earliest", isEvent, c.Time.Earliest},
		{"max_ahead", isEvent, int64(c.Time.MaxAhead / time.Second)},
	} {
		if rule.applies {
			terms.Rules = append(terms.Rules, RuleTerms{Name: rule.name, Limit: limitText(rule.limit)})
		}
	}
	if len(f.Values) > 0 {
		values := mapped(f.Values, func(value Value) string { return fingerprint(FormatValue(value)) })
		terms.Rules = append(terms.Rules, RuleTerms{Name: "values", Values: slices.Sorted(slices.Values(values))})
	}
	return terms
}

func limitText(limit Value) string {
	switch limit := limit.(type) {
	case Day:
		return fmt.Sprint(int(limit))
	case time.Time:
		return fmt.Sprint(limit.UnixMicro())
	}
	return FormatValue(limit)
}

package rowmaker

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// Event is a row in the making.
type Event struct {
	Values           map[*contract.Field]contract.Value
	Raws             map[*contract.Field]any // stored in place of a value
	Columns          rowrules.Raw            // replaces whole columns
	Arrival          time.Time
	Readable, Erased time.Time
	FormerNames      bool
	UnknownKey       bool
	MatchChange      *MatchChange // of its matches in the lookups; nil: they never change
}

// MatchChange is what becomes of the row that an event matches, in each lookup. Its
// times are those of runs, and a zero time means that the thing does not happen.
type MatchChange struct {
	Added, Deleted time.Time
	// changes are made to the row's values at the time changed.
	Changed time.Time
	Changes Values
	// Swaps says that the row then trades its values with the one that was valid before it.
	Swaps bool
	// The row has a duplicate from doubled until repaired.
	Doubled, Repaired time.Time
	// ValidUntil is the time of another event, at which the row's validity ends.
	ValidUntil contract.Value
}

// Date returns the date of a time in the contract's zone.
func (v *Inventor) Date(t time.Time) contract.Day { return typed.DateIn(t, v.C.Time.Zone) }

// DateOf returns the date of a time, or a date itself.
func (v *Inventor) DateOf(event contract.Value) contract.Day {
	if t, ok := event.(time.Time); ok {
		return v.Date(t)
	}
	return event.(contract.Day)
}

// EventAt returns a time as the event field holds it.
func (v *Inventor) EventAt(t time.Time) contract.Value {
	if v.C.Time.Event.Type == contract.Date {
		return v.Date(t)
	}
	return t
}

// Happened sets an event's time.
func (v *Inventor) Happened(e *Event, t time.Time) *Event {
	e.Values[v.C.Time.Event] = v.EventAt(t)
	return e
}

// Arrange makes a clause hold, or fail, if a valid value can do that.
func (v *Inventor) Arrange(values map[*contract.Field]contract.Value, clause contract.Clause, hold bool) {
	if hold != clause.Not {
		values[clause.Field] = Pick(v.Rand, clause.Values...)
	}
	for attempt := 0; attempt < 20 && hold == clause.Not && Contains(clause.Values, values[clause.Field]); attempt++ {
		if values[clause.Field] = v.Fresh(clause.Field); attempt == 19 && !clause.Field.Required {
			values[clause.Field] = nil
		}
	}
}

// Unmark makes values meet neither delete_when nor truncate_when. Both may be about one field, so it tries a few times.
func (v *Inventor) Unmark(values Values) {
	for range 20 {
		isMarked := false
		for _, marks := range []contract.Condition{v.C.Delivery.DeleteWhen, v.C.Delivery.TruncateWhen} {
			if len(marks) > 0 && !slices.ContainsFunc(marks, func(c contract.Clause) bool {
				return rowrules.IsAmong(cmp.Or(values[c.Field], c.Field.Default), c.Values) == c.Not
			}) {
				v.Arrange(values, Pick(v.Rand, marks...), false)
				isMarked = true
			}
		}
		if !isMarked {
			return
		}
	}
}

// UnknownName is a column or a key that no contract has.
const UnknownName = "tidemark_surprise"

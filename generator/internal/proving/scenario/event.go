package scenario

import (
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// day is 24 hours.
const day = 24 * time.Hour

// event is a row in the making.
type event struct {
	values           map[*contract.Field]contract.Value
	raws             map[*contract.Field]any // stored in place of a value
	columns          reference.Raw           // replaces whole columns
	arrival          time.Time
	readable, erased time.Time
	formerNames      bool
	unknownKey       bool
	fate             *fate // of its matches in the lookups; nil: they never change
}

// fate is what becomes of the row that an event matches, in each lookup. Its
// times are those of runs, and a zero time means that the thing does not happen.
type fate struct {
	added, deleted time.Time
	// changes are made to the row's values at the time changed.
	changed time.Time
	changes Values
	// The row has a duplicate from doubled until repaired.
	doubled, repaired time.Time
	// validUntil is the time of another event, at which the row's validity ends.
	validUntil contract.Value
}

// date returns the date of a time in the contract's zone.
func (v *inventor) date(t time.Time) contract.Day { return reference.DateIn(t, v.c.Time.Zone) }

// dateOf returns the date of a time, or a date itself.
func (v *inventor) dateOf(event contract.Value) contract.Day {
	if t, ok := event.(time.Time); ok {
		return v.date(t)
	}
	return event.(contract.Day)
}

// eventAt returns a time as the event field holds it.
func (v *inventor) eventAt(t time.Time) contract.Value {
	if v.c.Time.Event.Type == contract.Date {
		return v.date(t)
	}
	return t
}

// happened sets an event's time.
func (v *inventor) happened(e *event, t time.Time) *event {
	e.values[v.c.Time.Event] = v.eventAt(t)
	return e
}

// arrange makes a clause hold, or fail, if a valid value can do that.
func (v *inventor) arrange(values map[*contract.Field]contract.Value, clause contract.Clause, hold bool) {
	if hold != clause.Not {
		values[clause.Field] = pick(v.Rand, clause.Values...)
	}
	for attempt := 0; attempt < 20 && hold == clause.Not && contains(clause.Values, values[clause.Field]); attempt++ {
		if values[clause.Field] = v.fresh(clause.Field); attempt == 19 && !clause.Field.Required {
			values[clause.Field] = nil
		}
	}
}

// unknownName is a column or a key that no contract has.
const unknownName = "tidemark_surprise"

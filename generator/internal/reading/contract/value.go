package contract

import "time"

// Type is a field's type.
type Type string

// The values of a field's type.
const (
	String    Type = "string"
	Integer   Type = "integer"
	Decimal   Type = "decimal"
	Float     Type = "float"
	Boolean   Type = "boolean"
	Date      Type = "date"
	Timestamp Type = "timestamp"
	JSON      Type = "json"
)

// Value is a typed value: nil, or by Type a string, int64, decimal.Decimal,
// float64, bool, Day, time.Time (in UTC) or, for JSON, its text as a string.
type Value = any

// Day is a calendar date, as days since 1970-01-01.
type Day int32

const secondsPerDay = 24 * 60 * 60

// DayOf returns the date that t shows in its own location.
func DayOf(t time.Time) Day {
	year, month, day := t.Date()
	return Day(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// ParseDay reads a date written as YYYY-MM-DD.
func ParseDay(text string) (Day, error) {
	t, err := time.Parse(time.DateOnly, text)
	return DayOf(t), err
}

// UTC returns the date's midnight in UTC.
func (d Day) UTC() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// Start returns the date's first instant in zone.
func (d Day) Start(zone *time.Location) time.Time {
	// Where clocks change at midnight, time.Date may land on either side of it.
	year, month, day := d.UTC().Date()
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	for DayOf(start) < d {
		start = start.Add(time.Minute)
	}
	for DayOf(start.Add(-time.Minute)) >= d {
		start = start.Add(-time.Minute)
	}
	return start.UTC()
}

func (d Day) String() string { return d.UTC().Format(time.DateOnly) }

package expression

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// The digits of a decimal. Every integer fits, and so does a product in the 38
// digits that warehouses have.
const (
	decimalPlaces = 9
	wholeDigits   = 19
)

var plainNumber = regexp.MustCompile(`^-?([0-9]+\.?[0-9]*|\.[0-9]+)$`)

func literal(t Type, value any, at int) *Node {
	return &Node{Op: Literal, Type: t, Value: value, Offset: at}
}

// number reads an integer, or a decimal if it has a point or needs more than 64 bits.
func number(text string, at int) (*Node, *Error) {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return literal(Integer, whole, at), nil
	}
	if !plainNumber.MatchString(text) {
		return nil, refuse(at, `write digits and at most one point, as in 1000.5; a name that starts with a digit needs double quotes`,
			"%s is not a number", text)
	}
	value, err := decimal.NewFromString(text)
	if err != nil || !value.Equal(value.Truncate(decimalPlaces)) || value.Abs().Cmp(decimal.New(1, wholeDigits)) >= 0 {
		return nil, refuse(at, "a decimal has at most 19 digits before the point and 9 after it", "%s does not fit a decimal", text)
	}
	return literal(Decimal, value, at), nil
}

func timeLiteral(word, text string, zone *time.Location, at int) (*Node, *Error) {
	switch Type(strings.ToLower(word)) {
	case Date:
		day, err := time.Parse(time.DateOnly, text)
		if err != nil || day.Year() < 1 {
			return nil, refuse(at, "write it as in date '2026-05-01'", "%q is not a date", text)
		}
		return literal(Date, day, at), nil
	case Timestamp:
		return timestamp(text, zone, at)
	}
	if err := lacks(word, at); err != nil {
		return nil, err
	}
	return nil, refuse(at, "only date and timestamp stand before quoted text", "an operator is missing after %s", word)
}

func timestamp(text string, zone *time.Location, at int) (*Node, *Error) {
	const layout = "2006-01-02 15:04:05"
	spaced := strings.Replace(text, "T", " ", 1)
	instant, err := time.Parse(layout+"Z07:00", spaced)
	if err != nil {
		instant, err = time.Parse(layout, spaced)
		if err == nil && zone != nil {
			instants := instantsAt(instant, zone)
			if len(instants) != 1 {
				return nil, refuse(at, "add the offset, as in timestamp '2026-11-01 01:30:00-04:00'",
					"the clocks of %s skip or repeat %s", zone, text)
			}
			instant = instants[0]
		}
	}
	instant = instant.UTC()
	if err != nil || instant.Year() < 1 || instant.Year() > 9999 || instant.Nanosecond()%1000 != 0 {
		return nil, refuse(at, "write it as in timestamp '2026-05-01 09:30:00', with at most 6 places and perhaps an offset such as +09:00",
			"%q is not a timestamp", text)
	}
	return literal(Timestamp, instant, at), nil
}

// instantsAt returns the instants at which a zone's clocks show wall, which is given as UTC.
func instantsAt(wall time.Time, zone *time.Location) []time.Time {
	var instants []time.Time
	for _, days := range []int{-1, 1} {
		_, offset := wall.AddDate(0, 0, days).In(zone).Zone()
		instant := wall.Add(-time.Duration(offset) * time.Second)
		if _, actual := instant.In(zone).Zone(); actual == offset && (instants == nil || !instant.Equal(instants[0])) {
			instants = append(instants, instant)
		}
	}
	return instants
}

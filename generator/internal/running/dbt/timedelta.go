package dbt

import (
	"cmp"
	"math"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/running/jinja"
)

// timedelta is Python's, in microseconds.
type timedelta int64

const (
	microsecondsPerDay = secondsPerDay * 1e6
	// longestTimedelta separates the first date from the last. It is far from
	// the limit of an int64, so the sum of two cannot overflow.
	longestTimedelta = lastOrdinal * microsecondsPerDay
)

func newTimedelta(call jinja.Call) any {
	args := call.Bind("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks")
	var total timedelta
	for i, unit := range []timedelta{microsecondsPerDay, 1e6, 1, 1e3, 60e6, 3600e6, 7 * microsecondsPerDay} {
		part, ok := unit.times(jinja.Arg[int64](args, i, 0))
		if !ok {
			call.Fail("this timedelta is longer than the calendar")
		}
		total += part
	}
	return total
}

func (t timedelta) times(count int64) (timedelta, bool) {
	return t * timedelta(count), math.Abs(float64(t)*float64(count)) <= longestTimedelta
}

// days rounds down, as Python does: minus one hour is day -1 and 23 hours.
func (t timedelta) days() int64 {
	if t < 0 {
		t -= microsecondsPerDay - 1
	}
	return int64(t / microsecondsPerDay)
}

func (t timedelta) Attr(name string) (any, bool) {
	switch name {
	case "days":
		return t.days(), true
	case "seconds":
		return (int64(t) - t.days()*microsecondsPerDay) / 1e6, true
	case "total_seconds":
		return returning(float64(t) / 1e6), true
	}
	return nil, false
}

func (t timedelta) Apply(operator string, right any) (any, bool) {
	switch right := right.(type) {
	case int64:
		product, ok := t.times(right)
		return product, ok && operator == "*"
	case timedelta:
		sign, ok := signs[operator]
		sum := t + timedelta(sign)*right
		return sum, ok && max(sum, -sum) <= longestTimedelta
	case jinja.Operand:
		if operator == "+" {
			return right.Apply(operator, t)
		}
	}
	return nil, false
}

func (t timedelta) Compare(other any) (int, bool) {
	right, ok := other.(timedelta)
	return cmp.Compare(t, right), ok
}

var signs = map[string]int64{"+": 1, "-": -1}

// Apply implements jinja.Operand. A date moves by the whole days of a timedelta.
func (d Date) Apply(operator string, right any) (any, bool) {
	switch right := right.(type) {
	case timedelta:
		moved, ok := shifted(d.Midnight, operator, timedelta(right.days()*microsecondsPerDay))
		return Date{moved}, ok
	case Date:
		return timedelta(d.Midnight.UnixMicro() - right.Midnight.UnixMicro()), operator == "-"
	}
	return nil, false
}

// Compare implements jinja.Operand.
func (d Date) Compare(other any) (int, bool) {
	right, ok := other.(Date)
	return d.Midnight.Compare(right.Midnight), ok
}

func (d datetime) Apply(operator string, right any) (any, bool) {
	switch right := right.(type) {
	case timedelta:
		moved, ok := shifted(d.at, operator, right)
		return datetime{moved, d.aware}, ok
	case datetime:
		return timedelta(d.at.UnixMicro() - right.at.UnixMicro()), operator == "-" && d.aware == right.aware
	}
	return nil, false
}

func (d datetime) Compare(other any) (int, bool) {
	right, ok := other.(datetime)
	return cmp.Compare(d.at.UnixMicro(), right.at.UnixMicro()), ok && d.aware == right.aware
}

func shifted(at time.Time, operator string, by timedelta) (time.Time, bool) {
	sign, ok := signs[operator]
	moved := time.UnixMicro(at.UnixMicro() + sign*int64(by)).In(at.Location())
	return moved, ok && moved.Year() >= 1 && moved.Year() <= 9999
}

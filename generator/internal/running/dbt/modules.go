package dbt

import (
	"fmt"
	"regexp"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/running/jinja"
)

// modules holds the parts of Python's re and datetime that templates may call.
var modules = jinja.Attrs{
	"re": jinja.Attrs{
		"fullmatch": matcher(`\A(?:%s)\z`),
		"match":     matcher(`\A(?:%s)`),
		"search":    matcher(`%s`),
	},
	"datetime": jinja.Attrs{
		"date": jinja.Attrs{
			"fromordinal":   jinja.Func(dateFromOrdinal),
			"fromisoformat": jinja.Func(dateFromText),
		},
		"timedelta": jinja.Func(newTimedelta),
		"datetime":  jinja.Attrs{"fromisoformat": jinja.Func(datetimeFromText)},
	},
}

var patterns memo[*regexp.Regexp]

// matcher matches with Go's engine, which refuses look-around and back-references.
func matcher(anchoring string) jinja.Func {
	return func(call jinja.Call) any {
		args := call.Bind("pattern", "string")
		pattern, err := patterns.get(anchoring, jinja.Arg[string](args, 0), func(anchoring, pattern string) (*regexp.Regexp, error) {
			return regexp.Compile(fmt.Sprintf(anchoring, pattern))
		})
		if err != nil {
			call.Fail("%w", err)
		}
		text := call.Text(jinja.Arg[string](args, 1))
		bounds := pattern.FindStringSubmatchIndex(text)
		if bounds == nil {
			return nil
		}
		groups := make([]any, len(bounds)/2)
		for i := range groups {
			if bounds[2*i] >= 0 {
				groups[i] = text[bounds[2*i]:bounds[2*i+1]]
			}
		}
		return jinja.Attrs{
			"groups": returning(jinja.NewTuple(groups[1:]...)),
			"group": jinja.Func(func(call jinja.Call) any {
				index := jinja.Arg[int64](call.Bind("group"), 0, 0)
				if index < 0 || index >= int64(len(groups)) {
					call.Fail("the pattern has no group %d", index)
				}
				return groups[index]
			}),
		}
	}
}

// Date is Python's date, held as its midnight in UTC.
type Date struct{ Midnight time.Time }

const (
	secondsPerDay = 24 * 60 * 60
	epochOrdinal  = 719163  // of 1970-01-01
	lastOrdinal   = 3652059 // of 9999-12-31
)

func (d Date) String() string { return d.Midnight.Format(time.DateOnly) }

// Attr implements jinja.Object.
func (d Date) Attr(name string) (any, bool) {
	switch name {
	case "isoformat":
		return returning(d.String()), true
	case "toordinal":
		return returning(d.Midnight.Unix()/secondsPerDay + epochOrdinal), true
	case "year":
		return int64(d.Midnight.Year()), true
	case "month":
		return int64(d.Midnight.Month()), true
	case "day":
		return int64(d.Midnight.Day()), true
	}
	return nil, false
}

func dateFromOrdinal(call jinja.Call) any {
	ordinal := jinja.Arg[int64](call.Bind("ordinal"), 0)
	if ordinal < 1 || ordinal > lastOrdinal {
		call.Fail("the ordinal %d is outside the years 1 to 9999", ordinal)
	}
	return Date{time.Unix((ordinal-epochOrdinal)*secondsPerDay, 0).UTC()}
}

func dateFromText(call jinja.Call) any {
	text := jinja.Arg[string](call.Bind("date_string"), 0)
	midnight, err := time.Parse(time.DateOnly, text)
	if err != nil || midnight.Year() < 1 {
		call.Fail("%q is not a date written as YYYY-MM-DD", text)
	}
	return Date{midnight}
}

// datetime is Python's. One that is not aware has its wall time in UTC.
type datetime struct {
	at    time.Time
	aware bool
}

func (d datetime) format(separator string) string {
	layout := time.DateOnly + separator + time.TimeOnly
	if d.at.Nanosecond() >= 1000 {
		layout += ".000000"
	}
	if d.aware {
		layout += "-07:00"
	}
	return d.at.Format(layout)
}

func (d datetime) String() string { return d.format(" ") }

func (d datetime) Attr(name string) (any, bool) {
	year, month, day := d.at.Date()
	date := Date{time.Date(year, month, day, 0, 0, 0, 0, time.UTC)}
	switch name {
	case "isoformat":
		return returning(d.format("T")), true
	case "date":
		return returning(date), true
	case "hour":
		return int64(d.at.Hour()), true
	case "minute":
		return int64(d.at.Minute()), true
	case "second":
		return int64(d.at.Second()), true
	case "microsecond":
		return int64(d.at.Nanosecond() / 1000), true
	case "timestamp":
		return jinja.Func(func(call jinja.Call) any {
			if call.Bind(); !d.aware {
				call.Fail("%s has no offset, so its timestamp would depend on the machine", d)
			}
			return float64(d.at.UnixMicro()) / 1e6
		}), true
	}
	return date.Attr(name)
}

// isoDatetime is the forms that Python reads alike from 3.11 on.
var isoDatetime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?)?$`)

func datetimeFromText(call jinja.Call) any {
	text := jinja.Arg[string](call.Bind("date_string"), 0)
	if parts := isoDatetime.FindStringSubmatch(text); parts != nil {
		clock := parts[2] + parts[3]
		clock += "00:00:00"[min(len(clock), 8):]
		offsetLayout := map[int]string{1: "Z07:00", 3: "-07", 5: "-0700", 6: "-07:00"}[len(parts[4])]
		at, err := time.Parse(time.DateTime+offsetLayout, parts[1]+" "+clock+parts[4])
		if err == nil && at.Year() >= 1 {
			return datetime{at.Truncate(time.Microsecond), parts[4] != ""}
		}
	}
	call.Fail("%q is not an ISO 8601 time", text)
	return nil
}

func fromTime(value any) (any, error) {
	switch value := value.(type) {
	case Date:
		return value, nil
	case time.Time:
		return datetime{value, true}, nil
	}
	return nil, fmt.Errorf("a %T is not supported here: use text or an integer", value)
}

package contract

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and slim containers have no zone files

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

const (
	oneDay          = 24 * time.Hour
	longestDuration = 36500 * oneDay
	shareDecimals   = 6
)

var (
	durationPart  = regexp.MustCompile(`^([0-9]+) *([A-Za-z]+) *`)
	durationUnits = map[string]time.Duration{
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": oneDay, "day": oneDay,
		"w": 7 * oneDay, "week": 7 * oneDay,
	}
	errDuration = errors.New("write whole numbers with a unit of s, m, h, d or w, such as 10m, 1h30m or 14 days")
)

// ParseDuration reads a duration such as 10m, 1h30m, 2w or "10 minutes".
func ParseDuration(text string) (time.Duration, error) {
	if text == "0" {
		return 0, nil
	}
	var total time.Duration
	for {
		part := durationPart.FindStringSubmatch(text)
		if part == nil || part[2] == "M" { // months, to many readers
			return 0, errDuration
		}
		name := strings.ToLower(part[2])
		if len(name) > len("ms") {
			name = strings.TrimSuffix(name, "s")
		}
		unit, known := durationUnits[name]
		if !known {
			return 0, errDuration
		}
		count, err := strconv.ParseInt(part[1], 10, 64)
		if err != nil || count > int64((longestDuration-total)/unit) {
			return 0, errors.New("the longest is 36500d")
		}
		total += time.Duration(count) * unit
		if text = text[len(part[0]):]; text == "" {
			return total, nil
		}
	}
}

// FormatDuration writes whole seconds in the form that ParseDuration reads.
func FormatDuration(d time.Duration) string {
	var text string
	for _, name := range []string{"d", "h", "m", "s"} {
		if unit := durationUnits[name]; d >= unit {
			text += strconv.Itoa(int(d/unit)) + name
			d %= unit
		}
	}
	if text == "" {
		return "0s"
	}
	return text
}

func (p *parser) duration(n *node, otherwise time.Duration) time.Duration {
	text, ok := p.Text(n)
	if !ok {
		return otherwise
	}
	duration, err := ParseDuration(text)
	if err != nil {
		p.invalid(n, err.Error(), "%s is not a duration", diag.Quote(text))
	}
	return duration
}

func (p *parser) days(n *node, otherwise int) int {
	duration := p.duration(n, time.Duration(otherwise)*oneDay)
	if duration%oneDay != 0 {
		p.invalid(n, "this key counts calendar dates: write it like 3d or 2w", "%s is not a whole number of days", diag.Quote(n.Text))
	}
	return int(duration / oneDay)
}

// positiveDuration reads a key for which zero stands for "not set".
func (p *parser) positiveDuration(n *node) time.Duration {
	duration := p.duration(n, 0)
	if n != nil && duration == 0 {
		p.invalid(n, "to turn it off, leave the key out", "the duration must be more than zero")
	}
	return duration
}

func (p *parser) positiveDays(n *node) int {
	p.positiveDuration(n)
	return p.days(n, 0)
}

func (p *parser) date(n *node) *Day {
	text, ok := p.Text(n)
	if !ok {
		return nil
	}
	day, err := ParseDay(text)
	if err != nil || day.UTC().Year() < 1 {
		p.invalid(n, "write a real date as YYYY-MM-DD", "%s is not a date", diag.Quote(text))
		return nil
	}
	return &day
}

// Warehouses disagree on abbreviations: to Postgres, CET has no summer time.
var zoneName = regexp.MustCompile(`^(UTC|[A-Z][A-Za-z]+(/[A-Z][A-Za-z0-9_+-]*)+)$`)

func (p *parser) zone(n *node) *time.Location {
	text, ok := p.Text(n)
	if !ok {
		return nil
	}
	if zoneName.MatchString(text) {
		if zone, err := time.LoadLocation(text); err == nil {
			return zone
		}
	}
	p.invalid(n, "use UTC or an IANA name such as Asia/Tokyo, not an abbreviation or an offset", "unknown time zone %s", diag.Quote(text))
	return nil
}

var amountForm = regexp.MustCompile(`^([0-9]{1,18}(?:\.[0-9]{1,9})?|\.[0-9]{1,9}) ?(%?)$`)

// amount reads a number that is not negative. A percentage becomes a fraction.
func (p *parser) amount(n *node) (amount decimal.Decimal, percent bool) {
	text, ok := p.Text(n)
	if !ok {
		return decimal.Zero, false
	}
	match := amountForm.FindStringSubmatch(text)
	if match == nil {
		p.invalid(n, "write it like 1% or 0.01", "%s is not a number from zero up, or a percentage", diag.Quote(text))
		return decimal.Zero, false
	}
	amount = decimal.RequireFromString(match[1])
	if match[2] == "" {
		return amount, false
	}
	return amount.Shift(-2), true
}

func (p *parser) share(n *node) decimal.Decimal {
	share, _ := p.amount(n)
	switch {
	case share.GreaterThanOrEqual(decimal.NewFromInt(1)):
		p.invalid(n, "write one percent as 1% or 0.01", "a share must be below 100%%, and %s is not", diag.Quote(n.Text))
	case !share.Equal(share.Truncate(shareDecimals)):
		p.invalid(n, "the smallest step is 0.0001%", "%s has more than %d decimals as a fraction", diag.Quote(n.Text), shareDecimals)
	}
	return share
}

// prose reads free text, which may be left empty.
func (p *parser) prose(n *node) string {
	if n == nil || n.Text == "" && n.Items == nil && n.Entries == nil {
		return ""
	}
	if strings.ContainsRune(n.Text, 0) {
		p.invalid(n, "warehouses cannot store it", "the text holds a NUL character")
	}
	return strings.TrimSpace(p.String(n))
}

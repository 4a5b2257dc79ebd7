package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/simulate"
)

const clockLayout = "15:04"

func parseClock(text string) (time.Duration, error) {
	clock, err := time.Parse(clockLayout, text)
	if err != nil {
		return 0, errors.New("write a time from 00:00 to 23:59")
	}
	return time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute, nil
}

func parseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name != "UTC" && !strings.Contains(name, "/") {
		return nil, errors.New("use UTC or an IANA name such as Asia/Tokyo")
	}
	return zone, nil
}

// parsedFlag is a flag of any type that can be read from text and shown again.
type parsedFlag[T any] struct {
	value *T
	kind  string
	parse func(string) (T, error)
	show  func(T) string
}

func parsed[T any](value *T, kind string, parse func(string) (T, error), show func(T) string) pflag.Value {
	return parsedFlag[T]{value, kind, parse, show}
}

func (f parsedFlag[T]) Type() string   { return f.kind }
func (f parsedFlag[T]) String() string { return f.show(*f.value) }

func (f parsedFlag[T]) Set(text string) error {
	value, err := f.parse(text)
	if err == nil {
		*f.value = value
	}
	return err
}

func shareFlag(share *float64) pflag.Value {
	return parsed(share, "percent", simulate.ParseShare, simulate.FormatShare)
}

func factorsFlag(factors *[]float64) pflag.Value {
	return parsed(factors, "numbers", func(text string) (numbers []float64, err error) {
		for part := range strings.SplitSeq(text, ",") {
			number, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
			if err != nil {
				return nil, fmt.Errorf("%s is not a number", diag.Quote(part))
			}
			numbers = append(numbers, number)
		}
		return numbers, nil
	}, func(numbers []float64) string { return strings.Trim(fmt.Sprint(numbers), "[]") })
}

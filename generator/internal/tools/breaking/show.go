package breaking

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// These functions write a key's value on one line, both to compare and to show
// it. Different values never get one text, and a key that is not set gets none.

var plainWord = regexp.MustCompile(`^[\p{L}_][\p{L}\p{N}_-]*$`)

func quoted(text string) string {
	if text == "" || text != "null" && plainWord.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func mapped[T any](items []T, show func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = show(item)
	}
	return texts
}

// set shows texts whose order means nothing.
func set(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return "[" + strings.Join(slices.Compact(slices.Sorted(slices.Values(texts))), ", ") + "]"
}

func valueTexts(values []contract.Value) []string {
	return mapped(values, func(value contract.Value) string {
		if text, ok := value.(string); ok {
			return quoted(text)
		}
		return contract.FormatValue(value)
	})
}

func limit(value contract.Value) string {
	if value == nil {
		return ""
	}
	return contract.FormatValue(value)
}

func optional[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

// period shows a duration for which zero means that it is not set.
func period(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return contract.FormatDuration(d)
}

func days(n int) string { return strconv.Itoa(n) + "d" }

func optionalDays(n int) string { return period(time.Duration(n) * 24 * time.Hour) }

func zone(location *time.Location) string {
	if location == nil {
		return ""
	}
	return location.String()
}

func place(origin contract.Origin) string {
	path := strings.Join(mapped(origin.Path, quoted), ".")
	if origin.InPayload {
		return "payload key " + path
	}
	return "column " + path
}

// shorter reports whether a limit became tighter, where zero is no limit.
func shorter(before, after time.Duration) bool { return after != 0 && (before == 0 || after < before) }

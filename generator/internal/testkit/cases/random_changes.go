package cases

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// edits holds the changes that people make, as a pattern in the text of a random
// contract and what may replace its first match.
var edits = []struct {
	pattern      string
	replacements []string
}{
	// A field comes or goes.
	{`fields:\n`, []string{
		"$0  - {name: channel, type: string}\n", "$0  - {name: tip, type: decimal, min: 0}\n",
		"$0  - {name: shop, type: integer, required: true, since: 2026-05-04}\n", "$0  - {name: email, type: string, sensitive: true}\n",
	}},
	{`\nmodels:`, []string{"\n  - {name: channel, type: string, values: [web, app]}$0", "\n  - {name: seen_on, type: date}$0", "\n  - {name: pieces, type: integer, default: 1}$0"}},
	{`\n  - \{name: (flag|details|extra|basket|op|channel|tip), type.*`, []string{""}},
	// A rule is wider or tighter.
	{`values: \[sale, refund, void`, []string{"$0, gift", "values: [sale, refund", "since: 2026-05-03, values: [sale, refund"}},
	{`(name: amount.*), min: (0|-5)`, []string{"$1", "$1, min: -9", "$1, min: 1", "$1, min: 2, since: 2026-05-03"}},
	{`min: 1, max: 3`, []string{"min: 1, max: 5", "min: 0, max: 3", "min: 1, max: 2", "min: 2, max: 4"}},
	{`name: (extra|kind|basket), type: \w+`, []string{"$0, required: true", "$0, required: true, since: 2026-05-04", "$0, on_violation: warn"}},
	{`, required: true(, since: [-0-9]+)?`, []string{"", ", required: true, since: 2026-05-05"}},
	// A field is read from elsewhere, or as another type.
	{`name: (amount|kind), type: \w+`, []string{"$0, path: new_$1, renamed_from: {name: $1, until: 2026-05-06}", "$0, fallback: other_$1"}},
	{`name: (amount|basket|part_no), type: integer`, []string{"name: $1, type: decimal"}},
	{`name: (flag|details), type: (\w+)`, []string{"name: new_$1, type: $2, path: $1", "name: new_$1, type: $2, renamed_from: {name: $1, until: 2026-05-06}"}},
	// A model comes, goes or changes.
	{`models:\n`, []string{
		"$0  - {name: by_op, kind: daily, by: [op], where: {kind: [sale]}, measures: [{name: n, agg: count}]}\n",
		"$0  - {name: refunds, kind: current, where: {kind: [refund]}}\n",
	}},
	{`\n  - \{name: (daily|to_date|latest_rows|by_op), kind.*`, []string{""}},
	{`measures: \[\{`, []string{"${0}name: lines, agg: count}, {", "${0}name: kinds, agg: count_distinct, field: kind}, {"}},
	{`agg: (sum|max), field: amount`, []string{"agg: min, field: amount"}},
	{`by: \[[^\]]*\], `, []string{"", "by: [part_no], "}},
	{`kind: (daily|running|current|batch)(, where: \{kind: \[sale, refund\]\})?`, []string{"kind: $1", "kind: $1, where: {kind: [void, sale]}"}},
	// An expression, a lookup, a period or a window changes.
	{`(name: gross, expr: ")([^"]*)`, []string{"${1}1 + $2", "${1}part_no"}},
	{`(name: label, expr: ")([^"]*)`, []string{"${1}lower($2)"}},
	{`computed:\n`, []string{"$0  - {name: doubled, expr: 2 * part_no}\n"}},
	{`column: fx\}`, []string{"column: other_fx}", "$0, {name: city, type: string}"}},
	{`match: (\{basket: code\}|id)`, []string{"match: {op: op_code}", "$0, valid: {from: since, to: until}"}},
	{`name: first, kind: \w+`, []string{"$0, period: month", "$0, as_of: 1d", "$0, window: 2d", "$0, by: [brand]", `$0, where: "gross > 1"`, "$0, valid_from: at_time"}},
	{`period: \w+, |window: \w+, |as_of: \w+, `, []string{"", "period: week, ", "window: 4d, ", "as_of: 2d, "}},
	{`\n  - \{name: (first|second), kind.*`, []string{""}},
	// The source is said to keep its rows for longer or shorter, or some of them stop being input.
	{`, retention: \w+`, []string{"", ", retention: 2d", ", retention: 30d"}},
	{sourceLine.String(), []string{"$1, retention: 3d}", "$1, where: {part_no: {not: [2]}}}", "$1, where: {channel: [web]}}"}},
	// A field is read in a new way, or becomes sensitive or stops being so.
	{`name: (amount|basket), type: integer`, []string{"$0, missing_values: [2]", "$0, default: 3"}},
	{`name: (extra|kind|channel), type: string`, []string{"$0, sensitive: true"}},
	{`\n  - \{name: \w+, type.*sensitive: true.*|, sensitive: true`, []string{""}},
	// The copy of the rows goes or comes back.
	{sourceLine.String(), []string{"$1, " + noCopy + "}"}},
	{", " + noCopy, []string{""}},
	// Anything else, of which some changes the meaning.
	{`fields:\n(.*\n)(.*\n)`, []string{"fields:\n$2$1"}},
	{`(redelivery_within|max_ahead): \w+`, []string{"$1: 2d"}},
	{`zone: [\w/]+|keep: \w+|key: \[id\]`, []string{"zone: Europe/Paris", "keep: first", "keep: latest", "key: [id, kind]"}},
	{`keep: (first|latest)`, []string{"keep: first", "keep: latest", "$0, truncate_when: {op: [a0]}"}},
}

// RandomChange returns the text of a random contract after one or two changes, and
// the contract that it then is.
func RandomChange(text string, seed uint64) (*contract.Contract, string) {
	d := &dice{Rand: rand.New(rand.NewPCG(seed, 2))}
	var c *contract.Contract
	for wanted := 1 + d.IntN(2); wanted > 0; {
		edit := edits[d.IntN(len(edits))]
		pattern := regexp.MustCompile(edit.pattern)
		match := pattern.FindStringSubmatchIndex(text)
		if match == nil {
			continue
		}
		edited := string(slices.Concat([]byte(text[:match[0]]), pattern.ExpandString(nil, d.any(edit.replacements...), text, match), []byte(text[match[1]:])))
		// An edit may not go with the rest of the contract, or with figures that are closed, and then another is drawn.
		movesClosed := strings.Contains(text, "close: ") && !slices.Equal(period.FindAllString(text, -1), period.FindAllString(edited, -1))
		if parsed, err := Edited(edited); err == nil && edited != text && !movesClosed {
			c, text, wanted = parsed, edited, wanted-1
		}
	}
	return c, text
}

var period = regexp.MustCompile(`period: \w+`)

var sourceLine = regexp.MustCompile(`(?m)^(source: \{.*)\}$`)

// Expiring returns the text of a random contract with a short source.retention, if
// it can have one, so that a change meets expired dates.
func Expiring(text string) string { return withInSource(text, "retention: 4d") }

// withInSource adds an entry to the source of a random contract, if it can have it.
func withInSource(text, entry string) string {
	edited := sourceLine.ReplaceAllString(text, "$1, "+entry+"}")
	if _, err := Edited(edited); err != nil {
		return text
	}
	return edited
}

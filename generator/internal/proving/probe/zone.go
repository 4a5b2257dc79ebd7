package probe

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// tryMidnights moves one event around the midnight that starts a month, so that
// months are cut there too. Where the zone has summer time it tries both seasons.
func (p *prober) tryMidnights() {
	const what = "events either side of midnight"
	p.progress(what)
	if p.c.Time.Event.Type == contract.Date {
		p.attempted(what, "the event is a date")
		return
	}
	year, month, _ := p.start.Date()
	midnights := []time.Time{time.Date(year, month+1, 1, 0, 0, 0, 0, p.c.Time.Zone)}
	offset := func(t time.Time) int { _, seconds := t.Zone(); return seconds }
	if other := midnights[0].AddDate(0, 6, 0); offset(other) != offset(midnights[0]) {
		midnights = append(midnights, other)
	}
	skipped := "no column holds the day of the event"
	for _, midnight := range midnights {
		d := p.newDraft()
		if d.clock = midnight.Add(day + time.Hour); d.add(p.template, midnight, d.clock) == nil {
			continue
		}
		finding, hasDays := p.judgeMidnight(d.finish())
		if p.keep(finding); hasDays {
			skipped = ""
		}
	}
	p.attempted(what, skipped)
}

// datePattern matches a date or a month, as a date, a time, text or a number.
var datePattern = regexp.MustCompile(`^(20\d\d)[-/]?([01]\d)(?:[-/]?([0-3]\d))?(?:$|[ T])`)

// judgeMidnight moves the event of a scenario's one row over the two days around
// the nearest midnight, and watches the columns that hold dates. The model is
// right if any of them changes at midnight and at no other time.
func (p *prober) judgeMidnight(s *scenario.Scenario) (finding *Finding, hasDays bool) {
	row, run, zone := p.read(s.Rows[0]), lastRun(s), p.c.Time.Zone
	date := typed.DateIn(row.event.Add(day/2), zone)
	moved := func(event time.Time) []scenario.Row {
		values := maps.Clone(row.values)
		for field, value := range values {
			if t, ok := value.(time.Time); ok && t.Equal(row.event) {
				values[field] = event.UTC()
			}
		}
		return []scenario.Row{p.maker.Row(values, row.arrival)}
	}
	blank := p.rebuild(s, nil, run).last()
	effect := func(event time.Time, column string) table {
		return p.rebuild(s, moved(event), run).last().minus(blank).only([]string{column})
	}
	label := func(event time.Time, column string) string {
		var dates []string
		for _, cell := range effect(event, column).rows {
			if !datePattern.MatchString(cell[0]) {
				return ""
			}
			dates = append(dates, cell[0])
		}
		return slices.Min(append(dates, "~")) // a row may count for later days too
	}
	var times []time.Time
	for _, date := range []contract.Day{date - 1, date} {
		times = append(times, date.Start(zone), date.Start(zone).Add(day/2), (date + 1).Start(zone).Add(-time.Second))
	}
	var wrong string
	var wrongLabels []string
	for _, column := range p.rebuild(s, s.Rows, run).last().columns {
		var labels []string
		for _, t := range times {
			labels = append(labels, label(t, column))
		}
		// Two days touch three dates at most. More than that are hours, or the event itself.
		steps := slices.Compact(slices.Clone(labels))
		switch {
		case len(steps) < 2 || len(steps) > 3 || !slices.IsSorted(steps) || steps[0] == "" || slices.Contains(steps, "~"):
		case len(steps) == 2 && labels[2] != labels[3]:
			return nil, true
		case wrong == "":
			wrong, wrongLabels = column, labels
		}
	}
	if wrong == "" {
		return nil, false
	}
	const step = 15 * time.Minute // no zone has a finer offset
	at := 0
	for at == 2 || wrongLabels[at] == wrongLabels[at+1] {
		at++
	}
	before, cut := times[at], times[at+1].Round(step)
	for cut.Sub(before) > step {
		if middle := before.Add((cut.Sub(before) / 2).Truncate(step)); label(middle, wrong) == wrongLabels[at] {
			before = middle
		} else {
			cut = middle
		}
	}
	// The row to show is the one at midnight if that is a day behind, and else the one just before.
	shown, sameDay := times[3], times[5]
	if digits := strings.Join(datePattern.FindStringSubmatch(wrongLabels[3])[1:], ""); strings.HasPrefix(date.UTC().Format("20060102"), digits) {
		shown, sameDay = times[2], times[0]
	}
	message := fmt.Sprintf("cuts %s at %s in %s, not at midnight", wrong, cut.In(zone).Format("15:04"), zone)
	if cut.Equal(cut.Truncate(day)) {
		message += ": its days are those of UTC"
	}
	smallest := &scenario.Scenario{Contract: s.Contract, Columns: s.Columns, Rows: moved(shown), Runs: []scenario.Run{run}}
	return p.found(smallest, WrongZone, message, effect(sameDay, wrong), effect(shown, wrong)).wanting("as for the rest of that day"), true
}

package verify

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

var rereadAdvice = regexp.MustCompile(scenario.RereadDays + `: ([0-9]+)`)

// longestReread returns the most days that a text advises to read again, or -1.
func longestReread(text string) int {
	longest := -1
	for _, found := range rereadAdvice.FindAllStringSubmatch(text, -1) {
		if days, err := strconv.Atoi(found[1]); err == nil {
			longest = max(longest, days)
		}
	}
	return longest
}

// advice is the repair that the messages of a run give, and what it is for.
type advice struct {
	rereadDays       *int
	fullRefresh      bool
	allowHistoryLoss bool

	// stops holds the error of each model that stopped.
	stops map[string]string
	// drift holds the rows that the tests have noticed, and so the repair must mend.
	drift []*rowrules.Row
}

// readAdvice takes the repair from a run's messages. Where they give several, it
// takes the longest reread, and a full refresh only if there is no reread.
func (p *playback) readAdvice() (a advice) {
	a.stops = maps.Clone(p.result.Errors)
	maps.DeleteFunc(a.stops, func(_, message string) bool { return !wayOut.MatchString(message) })
	stops := strings.Join(slices.Collect(maps.Values(a.stops)), "\n")
	messages := []string{stops}
	for _, test := range p.result.Tests {
		messages = append(messages, test.Messages...)
	}
	if days := longestReread(strings.Join(messages, "\n")); days >= 0 {
		a.rereadDays = &days
	}
	a.allowHistoryLoss = strings.Contains(stops, scenario.AllowHistoryLoss)
	a.fullRefresh = a.rereadDays == nil && strings.Contains(stops, "--full-refresh")
	if result, _ := p.test(p.c.Name + "_conservation"); len(result.Messages) > 0 && p.want != nil {
		a.drift = p.want.NoticedDrift(p.intakes[0], p.rows)
	}
	return a
}

// applyTo returns a run with the repair's flags and vars. It builds every model,
// as a repair of the intake and all that depends on it does.
func (a advice) applyTo(run scenario.Run) scenario.Run {
	vars := scenario.Vars{}
	maps.Copy(vars, run.Vars)
	if a.rereadDays != nil {
		vars[scenario.RereadDays] = *a.rereadDays
	}
	if a.allowHistoryLoss {
		vars[scenario.AllowHistoryLoss] = true
	}
	run.Vars, run.FullRefresh = vars, run.FullRefresh || a.fullRefresh
	return run
}

// checkRepair holds a repair to its word: the run no longer stops in the same way,
// and what the tests noticed is mended, or else they go on firing.
func (p *playback) checkRepair(context.Context) error {
	if !p.run.Repair {
		return nil
	}
	followed := p.advice.rereadDays != nil || p.advice.fullRefresh || p.advice.allowHistoryLoss
	for _, model := range p.models {
		if message := p.advice.stops[model]; followed && message != "" && message == p.result.Errors[model] {
			return &Mismatch{Subject: model, Problem: "stopped again after the repair that it gave", Got: []string{message}}
		}
	}
	name := p.c.Name + "_conservation"
	if result, ran := p.test(name); !ran || len(result.Messages) > 0 || !p.current[p.name(contract.Ledger)] {
		return nil
	}
	for _, row := range p.rules.Drift(p.intakes[0], p.rows) {
		if slices.Contains(p.advice.drift, row) {
			return &Mismatch{Subject: name, Problem: "fell silent though its repair left a difference", Day: &row.ArrivalDate}
		}
	}
	return nil
}

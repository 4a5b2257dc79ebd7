package verify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// checkTests compares the tests that fired with those that the rules call for.
func (p *playback) checkTests(context.Context) error {
	if !p.run.Invocation().Tests || len(p.result.Errors) > 0 || !p.dayModelsCompared() {
		return nil
	}
	// Intakes that differ only in a duplicate show the same rows, so the tests must tell which was built.
	first := p.compareTests(p.intakes[0], p.want)
	for i := 1; first != nil && i < len(p.intakes); i++ {
		in := p.intakes[i]
		if want := p.rules.Rebuild(in.Rows, in.Cutoff).WithLookups(p.copies); p.compareTests(in, want) == nil {
			p.intakes, p.want = p.intakes[i:], want
			return nil
		}
	}
	return first
}

func (p *playback) compareTests(in *reference.Intake, want *reference.Rebuild) error {
	inputs := reference.TestInputs{
		Now: p.run.At, Intake: in, Source: p.rows, Columns: columnNames(p.source.Columns), Against: p.against, Inherited: p.inherited,
		Models: map[*contract.Model]reference.Table{}, Stale: map[*contract.Model][]contract.Day{},
		FullHistory: p.run.Vars[scenario.FullHistory] == true, WasDamaged: p.wasDamaged, Baselines: p.baselines(),
	}
	if rows := scenario.Var[int](p.run.Vars, scenario.AuditRows); rows != nil {
		inputs.IsLarge = len(want.Rows) > *rows && !inputs.FullHistory
	}
	for m, h := range p.days {
		inputs.Models[m], inputs.Stale[m] = h.table, h.stale
	}
	predictions := want.PredictTests(inputs)
	// The evaluator knows nothing of damage, which the two tests that read a model's partials are right to find.
	for _, m := range p.c.Models {
		// The test of final days takes its earlier figures from them too.
		if test, isPredicted := predictions[p.c.Name+"_final_days"]; isPredicted && p.damaged[m.PartialsName()] {
			test.Names = slices.DeleteFunc(test.Names, func(name string) bool { return strings.HasPrefix(name, m.Name+" on ") })
			test.Fires, test.MayFire = len(test.Names) > 0, true
			predictions[p.c.Name+"_final_days"] = test
		}
		if p.damaged[m.PartialsName()] && p.c.ConservationChecksPartials(m) {
			for _, name := range []string{p.c.Name + "_conservation", m.Name + "_reconciliation"} {
				test := predictions[name]
				test.MayFire = true
				predictions[name] = test
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(predictions)) {
		if mismatch := p.checkTest(name, predictions[name]); mismatch != nil && !p.showsChangedSource(name) {
			return mismatch
		}
	}
	return nil
}

func (p *playback) test(name string) (result target.TestResult, ran bool) {
	at := slices.IndexFunc(p.result.Tests, func(result target.TestResult) bool { return result.Name == name })
	if at < 0 {
		return result, false
	}
	return p.result.Tests[at], true
}

func (p *playback) checkTest(name string, test reference.Prediction) *Mismatch {
	result, ran := p.test(name)
	return p.compareTest(name, test, result, ran)
}

func (p *playback) compareTest(name string, test reference.Prediction, result target.TestResult, ran bool) *Mismatch {
	fired := len(result.Messages) > 0
	other, _ := p.test(test.OrElse)
	switch {
	case ran && test.Severity != "" && result.Severity != test.Severity:
		return &Mismatch{Subject: name, Problem: "has the wrong severity", Want: []string{test.Severity}, Got: []string{result.Severity}}
	case fired && !test.Fires && !test.MayFire:
		return &Mismatch{Subject: name, Problem: "fired for no reason", Want: []string{"a pass"}, Got: result.Messages}
	case test.Fires && !fired && len(other.Messages) == 0:
		return &Mismatch{Subject: name, Problem: "did not fire", Want: append([]string{"rows"}, test.Names...), Got: []string{"a pass"}}
	}
	// Some warehouses change the case of a column's name.
	mentions := func(message, text string) bool {
		return strings.Contains(strings.ToLower(message), strings.ToLower(text))
	}
	for _, text := range slices.Concat(test.Names, test.Details) {
		if !mentions(strings.Join(result.Messages, "\n"), text) {
			return &Mismatch{Subject: name, Problem: "left something out", Want: []string{text}, Got: result.Messages}
		}
	}
	for _, message := range result.Messages {
		for date, days := range test.Repairs {
			if mentions(message, date.String()) && longestReread(message) < days {
				return &Mismatch{Subject: name, Problem: "gave too short a repair", Want: []string{fmt.Sprint(days, " days or more")}, Got: []string{message}}
			}
		}
		named := slices.ContainsFunc(test.Names, func(text string) bool { return mentions(message, text) })
		if !named && !test.MayFire && len(test.Names) > 0 {
			return &Mismatch{Subject: name, Problem: "reported too much", Want: test.Names, Got: []string{message}}
		}
	}
	return nil
}

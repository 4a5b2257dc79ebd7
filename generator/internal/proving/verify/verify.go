// Package verify runs a scenario on a target and, after each run, holds every
// public relation and every test to the reference evaluator.
package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Run plays a scenario on an empty target and returns the first mismatch, if
// there is one. The error is for a scenario that could not be played.
func Run(ctx context.Context, c *contract.Contract, s *scenario.Scenario, t target.Target) (*Mismatch, error) {
	rules := reference.New(c)
	p := &playback{
		c: c, s: s, t: t, rules: rules, source: s.Source(c, rules), models: t.Models(),
		intakes: []*reference.Intake{nil}, current: map[string]bool{},
		days: map[*contract.Model]*dayHistory{}, batches: map[*contract.Model]*batchHistory{},
	}
	if against := c.Reconcile.Against; against != nil {
		if err := t.Load(ctx, s.AgainstInput(against)); err != nil {
			return nil, fmt.Errorf("loading the relation of reconcile.against: %w", err)
		}
	}
	for i, run := range s.Runs {
		p.run = run
		err := p.step(ctx)
		if ctx.Err() != nil {
			return nil, fmt.Errorf("run %d: %w", i+1, context.Cause(ctx))
		}
		if mismatch, ok := errors.AsType[*Mismatch](err); ok {
			mismatch.Run, mismatch.At = i+1, run.At.In(c.Time.Zone)
			return mismatch, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// playback is a scenario under way. Its checks return a *Mismatch as their error.
type playback struct {
	c      *contract.Contract
	s      *scenario.Scenario
	t      target.Target
	rules  *reference.Rules
	source *scenario.Source
	models []string

	clock  time.Time // the latest run so far
	rows   []*reference.Row
	run    scenario.Run
	result target.Result

	// intakes has one entry, except after a failure that may or may not have
	// committed. Rebuilds holds the rebuild of every intake so far.
	intakes  []*reference.Intake
	rebuilds []*reference.Rebuild
	want     *reference.Rebuild
	// current holds the models that were built from the intake as it stands.
	current map[string]bool

	days    map[*contract.Model]*dayHistory
	batches map[*contract.Model]*batchHistory
}

func (p *playback) name(role contract.Role) string { return p.c.Relations[role].Name }
func (p *playback) built(model string) bool        { return slices.Contains(p.result.Built, model) }

// written reports whether the run may have changed a model.
func (p *playback) written(model string) bool {
	return p.built(model) || slices.Contains(p.run.FailHooks, model)
}

// comparable reports whether this run built a model from all that was read.
func (p *playback) comparable(model string) bool { return p.built(model) && p.current[model] }

func (p *playback) step(ctx context.Context) error {
	for _, model := range slices.Concat(p.run.Select, p.run.Fail, p.run.FailHooks) {
		if !slices.Contains(p.models, model) {
			return diag.List{diag.Errorf(p.run.Pos, "invalid-scenario", "contract %s has no dbt model %s", p.c.Name, diag.Quote(model)).
				WithHint(diag.Suggest(model, p.models))}
		}
	}
	first := p.clock.IsZero()
	if p.run.At.After(p.clock) {
		p.clock = p.run.At
	}
	if rows := p.source.At(p.clock); first || !slices.Equal(rows, p.rows) {
		p.rows = rows
		if err := p.t.Load(ctx, p.source.Input(rows)); err != nil {
			return fmt.Errorf("loading the source: %w", err)
		}
	}
	var err error
	if p.result, err = p.t.Run(ctx, p.run.Invocation()); err != nil {
		return err
	}
	wasComplete := p.complete()
	refused := p.advance()
	if err := p.checkErrors(refused, wasComplete); err != nil {
		return err
	}
	for _, check := range []func(context.Context) error{p.checkRows, p.checkModels, p.checkDays, p.checkTests, p.checkExpected} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *playback) complete() bool {
	return !slices.ContainsFunc(p.models, func(model string) bool { return !p.current[model] })
}

// advance follows the run in the evaluator, and reports whether the rules refuse it.
func (p *playback) advance() (refused bool) {
	intake := p.name(contract.Intake)
	selected := len(p.run.Select) == 0 || slices.Contains(p.run.Select, intake)
	if p.run.Empty {
		// Views are now empty, so nothing counts as built. Nothing was read, either.
		if clear(p.current); p.run.FullRefresh && p.built(intake) {
			p.intakes = []*reference.Intake{nil}
		}
		return p.run.FullRefresh && strings.Contains(p.result.Errors[intake], scenario.AllowHistoryLoss)
	}
	if selected && !slices.Contains(p.run.Fail, intake) {
		if refused = p.read(); !refused {
			clear(p.current)
		}
	}
	for _, model := range p.result.Built {
		p.current[model] = !slices.ContainsFunc(p.inputs(model), func(input string) bool {
			return slices.Contains(p.models, input) && !p.current[input]
		})
	}
	return refused
}

func (p *playback) read() (refused bool) {
	run := reference.Run{
		Now: p.run.At, FullRefresh: p.run.FullRefresh, AllowHistoryLoss: p.run.Vars[scenario.AllowHistoryLoss] == true,
		RereadDays: scenario.Var[int](p.run.Vars, scenario.RereadDays), RecentDays: scenario.Var[int](p.run.Vars, scenario.RecentDays),
	}
	built := p.built(p.name(contract.Intake))
	var possible, refusing []*reference.Intake
	for _, before := range p.intakes {
		after, err := p.rules.Read(before, p.rows, run)
		if err != nil {
			refusing = append(refusing, before)
			continue
		}
		possible, p.rebuilds = append(possible, after), append(p.rebuilds, p.rules.Rebuild(after.Rows, after.Cutoff))
	}
	if !built {
		possible = append(possible, p.intakes...)
	}
	if len(refusing) == len(p.intakes) {
		return true
	}
	p.intakes, p.want = possible, nil
	return !built && len(refusing) > 0
}

// inputs returns the models that must be current for a model to be.
func (p *playback) inputs(model string) []string {
	intake, m := p.name(contract.Intake), p.c.Model(model)
	switch {
	case model == intake:
		return nil
	case m == nil:
		return []string{intake}
	case m.From != nil:
		return []string{intake, p.name(contract.Ledger), m.From.Name}
	}
	return []string{intake, p.name(contract.Ledger), m.PartialsName()}
}

// checkErrors allows only the errors that the scenario or the rules call for.
func (p *playback) checkErrors(refused, wasComplete bool) error {
	intake := p.name(contract.Intake)
	if refused && !strings.Contains(p.result.Errors[intake], scenario.AllowHistoryLoss) {
		return &Mismatch{
			Subject: intake, Problem: "did not refuse a run that loses expired rows",
			Want: []string{"an error that names " + scenario.AllowHistoryLoss}, Got: []string{p.result.Errors[intake]},
		}
	}
	// After a failure, a model that is built alone may find its inputs unfit.
	if len(p.run.Select) > 0 && !wasComplete {
		return nil
	}
	for _, name := range slices.Concat(p.models, slices.Sorted(maps.Keys(p.result.Errors))) {
		message, failed := p.result.Errors[name]
		planned := slices.Contains(p.run.Fail, name) || slices.Contains(p.run.FailHooks, name) || refused && name == intake
		expected := p.run.Expect != nil && p.run.Expect.Refused != "" && strings.Contains(message, p.run.Expect.Refused)
		// A test has nothing to read where a model that it needs was refused.
		moot := refused && !slices.Contains(p.models, name)
		if failed && !planned && !expected && !moot {
			return &Mismatch{Subject: name, Problem: "failed", Got: strings.Split(message, "\n")}
		}
	}
	needed := []string{intake, p.name(contract.Ledger), p.name(contract.Staging), p.name(contract.Quarantine), p.name(contract.Audit)}
	for _, m := range p.c.Models {
		if needed = append(needed, m.Name); m.Kind != contract.Batch {
			needed = append(needed, p.name(contract.Days))
		}
	}
	for _, name := range needed {
		if len(p.result.Errors)+len(p.run.Select)+len(p.run.Fail)+len(p.run.FailHooks) == 0 && !p.run.Empty && !p.comparable(name) {
			return &Mismatch{Subject: name, Problem: "was not built, or not after its inputs"}
		}
	}
	return nil
}

// checkRows compares the relations that show rows and their verdicts.
func (p *playback) checkRows(ctx context.Context) (err error) {
	if !p.current[p.name(contract.Ledger)] {
		return nil
	}
	var matching []*reference.Intake
	for _, intake := range p.intakes {
		want := p.want
		if want == nil || len(p.intakes) > 1 {
			want = p.rules.Rebuild(intake.Rows, intake.Cutoff)
		}
		if problem := p.compareRows(ctx, want); problem == nil {
			if matching = append(matching, intake); len(matching) == 1 {
				p.want = want
			}
		} else if err == nil {
			err = problem
		}
	}
	if p.intakes = matching; len(matching) > 0 {
		return nil
	}
	return err
}

func (p *playback) compareRows(ctx context.Context, want *reference.Rebuild) error {
	relations := []struct {
		role  contract.Role
		table func() reference.Table
	}{
		{contract.Quarantine, func() reference.Table { return p.quarantine(want) }},
		{contract.Staging, func() reference.Table { return want.Staging(want.Accepted) }},
		{contract.Audit, want.AuditTable},
		{contract.Published, func() reference.Table { return want.Staging(want.Published) }},
	}
	for _, relation := range relations {
		if name := p.name(relation.role); p.comparable(name) {
			if err := p.compare(ctx, name, relation.table()); err != nil {
				return err
			}
		}
	}
	return nil
}

// quarantine returns c_quarantine, with the types that the scenario gave its columns.
func (p *playback) quarantine(want *reference.Rebuild) reference.Table {
	table := want.Quarantine()
	for i, f := range p.c.Fields {
		for _, column := range p.s.Columns {
			if !f.Sensitive && !f.Origin.InPayload && f.Origin.Path[0] == column.Name {
				table.Columns[i].Type = column.Type
			}
		}
	}
	return table
}

func (p *playback) checkModels(ctx context.Context) error {
	for _, m := range p.c.Models {
		check := p.checkDayModel
		if m.Kind == contract.Batch {
			check = p.checkBatch
		}
		if err := check(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

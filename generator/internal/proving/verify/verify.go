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
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Run plays a scenario on an empty target and returns the first mismatch, if
// there is one. The error is for a scenario that could not be played.
func Run(ctx context.Context, c *contract.Contract, s *scenario.Scenario, t target.Target) (*Mismatch, error) {
	if s.WithSelects {
		return runWithSelects(ctx, c, s, t)
	}
	p := newPlayback(c, s, t)
	for i := 0; i < len(s.Runs); i++ {
		var err error
		if i+1 < len(s.Runs) && s.Runs[i+1].During != "" {
			i++
			err = p.overlap(ctx, s.Runs[i-1], s.Runs[i])
		} else {
			err = p.step(ctx, s.Runs[i])
		}
		if ctx.Err() != nil {
			return nil, fmt.Errorf("run %d: %w", i+1, context.Cause(ctx))
		}
		if mismatch, ok := errors.AsType[*Mismatch](err); ok {
			mismatch.Run, mismatch.At = i+1, s.Runs[i].At.In(c.Time.Zone)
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

	promise     *scenario.Promise
	pruning     scenario.Pruning
	promiseKept bool // by the source, up to the present run

	clock  time.Time // the latest run so far
	rows   []*rowrules.Row
	run    scenario.Run
	result target.Result

	// intakes has one entry, except after a failure that may or may not have
	// committed. Rebuilds holds the rebuild of every intake so far.
	intakes  []*reference.Intake
	rebuilds []*reference.Rebuild
	latest   int // the first of the rebuilds that the latest read added
	want     *reference.Rebuild
	// current holds the models that were built from the intake as it stands.
	current map[string]bool
	exists  map[string]bool

	mishaps
	deployments
	lookups
	inheritances
	advice advice // from the previous run

	days    map[*contract.Model]*dayHistory
	batches map[*contract.Model]*batchHistory
	// published is by the model's name, since its revisions outlast a change of the contract.
	published map[string]*publications
}

// newPlayback starts a scenario on a target whose models are those of one contract.
// Each run then takes a call of prepare, an invocation of p.run, and a call of observe.
func newPlayback(c *contract.Contract, s *scenario.Scenario, t target.Target) *playback {
	rules := reference.New(c)
	p := &playback{
		c: c, s: s, t: t, rules: rules, source: s.Source(c, rules), models: t.Models(),
		intakes: []*reference.Intake{nil}, current: map[string]bool{}, exists: map[string]bool{},
		days: map[*contract.Model]*dayHistory{}, batches: map[*contract.Model]*batchHistory{},
		mishaps: mishaps{damaged: map[string]bool{}, mustStop: map[string]string{}, backups: map[string]backup{}},
		lookups: newLookups(), published: map[string]*publications{},
	}
	p.promise, p.format1 = p.source.Promise(), s.Format1
	return p
}

func (p *playback) name(role contract.Role) string { return p.c.Relations[role].Name }
func (p *playback) built(model string) bool        { return slices.Contains(p.result.Built, model) }

// written reports whether the run may have changed a model.
func (p *playback) written(model string) bool {
	return p.built(model) || slices.Contains(p.run.FailHooks, model)
}

// comparable reports whether this run built a model from all that was read.
func (p *playback) comparable(model string) bool { return p.built(model) && p.current[model] }

func (p *playback) invalid(format string, args ...any) error {
	return diag.List{diag.Errorf(p.run.Pos, "invalid-scenario", format, args...)}
}

// prepare makes a run the present one, and brings the source and the tables to
// the state in which it finds them.
func (p *playback) prepare(ctx context.Context, run scenario.Run) error {
	previous := p.run
	p.run = run
	if err := p.deploy(ctx, run.Deploy); err != nil {
		return err
	}
	named := slices.Concat(run.Select, run.Fail, run.FailHooks)
	for _, damage := range run.Damage {
		named = append(named, damage.Table)
	}
	if run.During != "" {
		named = append(named, run.During)
	}
	for _, model := range named {
		if !slices.Contains(p.models, model) {
			return diag.List{diag.Errorf(run.Pos, "invalid-scenario", "contract %s has no dbt model %s", p.c.Name, diag.Quote(model)).
				WithHint(diag.Suggest(model, p.models))}
		}
	}
	for _, damage := range run.Damage {
		if err := p.doDamage(ctx, damage); err != nil {
			return err
		}
	}
	if in := p.intakes[0]; run.RealClock && (in == nil || in.Cutoff.Year() < scenario.FarFuture-1) {
		return p.invalid("no run has stored a cutoff in the future, so one on the real clock would give a different result every day")
	}
	if run.Repair {
		p.run = p.advice.applyTo(run)
	}
	isNew := p.clock.IsZero() || run.Deploy != nil
	if isNew {
		if err := p.loadOtherRelations(ctx); err != nil {
			return err
		}
	}
	mustLoad := isNew || run.ArrivalType != previous.ArrivalType
	if run.At.After(p.clock) {
		p.clock = run.At
	}
	p.promiseKept = p.promise.Kept(run, p.clock) && !p.prunedSooner
	if rows := p.pruning.Leaves(p.c, run, p.clock, p.source.ForRun(run, p.clock)); mustLoad || !slices.Equal(rows, p.rows) {
		p.rows = rows
		input := p.source.Input(rows)
		if run.ArrivalType != "" {
			input = scenario.WithArrivalType(p.c, input, run.ArrivalType)
		}
		if err := p.t.Load(ctx, input); err != nil {
			return fmt.Errorf("loading the source: %w", err)
		}
	}
	return p.loadLookups(ctx)
}

func (p *playback) step(ctx context.Context, run scenario.Run) error {
	if err := p.prepare(ctx, run); err != nil {
		return err
	}
	result, err := p.t.Run(ctx, p.run.Invocation())
	if err != nil {
		return err
	}
	return p.observe(ctx, result)
}

// observe holds what a run has done to the rules.
func (p *playback) observe(ctx context.Context, result target.Result) error {
	p.result = result
	if err := p.follow(); err != nil {
		return err
	}
	for _, check := range []func(context.Context) error{p.checkRows, p.followCatchUp, p.checkModels, p.checkDays, p.checkAllRevisions, p.checkTests, p.checkRepair, p.checkExpected} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	p.settleMishaps()
	p.advice = p.readAdvice()
	return nil
}

// follow takes the evaluator through the run, and checks which models failed.
func (p *playback) follow() error {
	wasComplete := p.complete()
	if err := p.followLookups(); err != nil {
		return err
	}
	refusal := p.advance()
	if err := p.followMishaps(); err != nil {
		return err
	}
	return p.checkErrors(refusal, wasComplete)
}

func (p *playback) complete() bool {
	return !slices.ContainsFunc(p.models, func(model string) bool { return !p.current[model] })
}

// advance follows the run in the evaluator. If the rules refuse the run, it
// returns a text that the intake's error must contain.
func (p *playback) advance() (refusal string) {
	intake := p.name(contract.Intake)
	for _, model := range p.result.Built {
		p.exists[model] = true
	}
	if p.run.Empty {
		refresh := reference.Run{Now: p.run.At, FullRefresh: true, MissesPartlyPruned: true, AllowHistoryLoss: p.run.Vars[scenario.AllowHistoryLoss] == true}
		if p.run.FullRefresh && p.built(intake) && len(p.lost) == 0 {
			if _, err := p.rules.Read(p.intakes[0], p.rows, refresh); errors.Is(err, reference.ErrHistoryLoss) {
				return scenario.AllowHistoryLoss
			}
		}
		// Views are now empty, so nothing counts as built. Nothing was read, either.
		if clear(p.current); p.run.FullRefresh && p.built(intake) {
			p.intakes = []*reference.Intake{nil}
		}
		if p.run.FullRefresh && strings.Contains(p.result.Errors[intake], scenario.AllowHistoryLoss) {
			return scenario.AllowHistoryLoss
		}
		return ""
	}
	selected := len(p.run.Select) == 0 || slices.Contains(p.run.Select, intake)
	switch {
	case !selected, slices.Contains(p.run.Fail, intake), p.mayStopWith(p.result.Errors[intake]):
	case p.run.ArrivalType != "":
		refusal = "time.arrival"
	case p.run.RealClock, p.stopsForMeaning():
		refusal = "--full-refresh"
	case slices.ContainsFunc(p.intakes, p.rules.LacksCopyToKeep) && !p.written(intake):
		refusal = "source.retention"
	case p.read():
		refusal = scenario.AllowHistoryLoss
	default:
		clear(p.current)
	}
	for _, model := range p.result.Built {
		p.current[model] = p.knowsLookupsOf(model) && !slices.ContainsFunc(p.inputs(model), func(input string) bool {
			return slices.Contains(p.models, input) && !p.current[input]
		})
	}
	return refusal
}

// read works out what the intake may hold after the run, and reports whether the rules refuse it.
func (p *playback) read() (refused bool) {
	run := reference.Run{
		Now: p.run.At, FullRefresh: p.run.FullRefresh, AllowHistoryLoss: p.run.Vars[scenario.AllowHistoryLoss] == true,
		RereadDays: scenario.Var[int](p.run.Vars, scenario.RereadDays), RecentDays: scenario.Var[int](p.run.Vars, scenario.RecentDays),
		PromiseKept: p.promiseKept,
		Redefined:   slices.Contains(p.run.Damage, scenario.Damage{Kind: target.Redefine, Table: p.name(contract.Intake)}),
	}
	built := p.built(p.name(contract.Intake))
	run.MissesPartlyPruned = p.written(p.name(contract.Intake))
	var possible, refusing []*reference.Intake
	for _, before := range p.intakes {
		after, err := p.rules.Read(before, p.rows, run)
		for _, lost := range p.lost {
			// Nothing can miss the rows of dates that no ledger has counted.
			if err != nil && built && before != nil && p.countedTo.Before(lost.From.Start(p.c.Time.Zone)) {
				before = before.WithoutDates(lost.From, lost.To)
				after, err = p.rules.Read(before, p.rows, run)
			}
		}
		if err != nil {
			refusing = append(refusing, before)
			continue
		}
		if possible = append(possible, after); p.damaged[p.name(contract.Intake)] {
			possible = append(possible, p.rules.Rereads(after, p.rows)...)
		}
		possible = append(possible, p.withRemovedValues(before, after, run)...)
		if local := run; after.Redefined && len(p.c.Delivery.PreviousKey) > 0 {
			local.KeepsMarkers = true
			if marked, err := p.rules.Read(before, p.rows, local); err == nil {
				possible = append(append(possible, marked), p.rules.PartlyHealed(marked, p.rows)...)
			}
		}
		if partial := run; (p.run.Vars[scenario.AuditRows] != nil || p.c.Time.Arrival == "") && p.c.Delivery.Keep == contract.KeepLatest {
			partial.MissesTie = true
			if fuller, err := p.rules.Read(before, p.rows, partial); err == nil && len(fuller.Rows) > len(after.Rows) {
				possible = append(possible, fuller)
			}
		}
		for _, lost := range p.lost {
			if p.c.Delivery.Keep == contract.KeepLatest {
				possible = append(possible, p.rules.WithoutOverwritten(after, p.rows, lost.From, lost.To))
				// A key whose marker is among them vanishes again, at this cutoff.
				if before != nil {
					if marked, err := p.rules.Read(p.rules.WithoutOverwritten(before, p.rows, lost.From, lost.To), p.rows, run); err == nil {
						possible = append(possible, marked)
					}
				}
			}
			if again := run; run.AllowHistoryLoss && !run.FullRefresh && before != nil && len(before.WithoutDates(lost.From, lost.To).Rows) < len(before.Rows) {
				again.JudgesAgain = true
				before = before.WithoutDates(lost.From, lost.To)
				// A ledger that is behind has not counted those dates, and then the run is a plain one.
				if rest, err := p.rules.Read(before, p.rows, run); err == nil && p.isLedgerBehind {
					possible = append(possible, rest)
				}
				if rest, err := p.rules.Read(before, p.rows, again); err == nil {
					// It comes first, since it may have the same rows as another, and more expired dates.
					possible = slices.Concat([]*reference.Intake{rest}, possible, p.rules.PartlyHealed(rest, p.rows))
				}
			}
		}
		possible = append(possible, p.rules.PartlyHealed(after, p.rows)...)
		if p.isStateless && run.AllowHistoryLoss {
			possible = append(possible, p.withoutState(before, run)...)
		}
	}
	if len(refusing) == len(p.intakes) {
		return true
	}
	p.latest = len(p.rebuilds)
	for _, after := range possible {
		p.rebuilds = append(p.rebuilds, p.rules.Rebuild(after.Rows, after.Cutoff))
	}
	if !built {
		possible = append(possible, p.intakes...)
	}
	p.intakes, p.want = possible, nil
	// Where an earlier crash has left open what was read, an intake that got as far as its hooks has not refused.
	reachedHooks := p.written(p.name(contract.Intake)) && !strings.Contains(p.result.Errors[p.name(contract.Intake)], scenario.AllowHistoryLoss)
	return !built && !reachedHooks && len(refusing) > 0
}

// inputs returns the models that must be current for a model to be.
func (p *playback) inputs(model string) []string {
	intake, m := p.name(contract.Intake), p.c.Model(model)
	switch {
	case model == intake, p.lookupCopiedTo(model) != nil:
		return nil
	case m == nil:
		return []string{intake}
	case m.From != nil:
		return []string{intake, p.name(contract.Ledger), m.From.Name}
	}
	return []string{intake, p.name(contract.Ledger), m.PartialsName()}
}

// checkErrors allows only the errors that the scenario or the rules call for.
func (p *playback) checkErrors(refusal string, wasComplete bool) error {
	intake, refused := p.name(contract.Intake), refusal != ""
	if !strings.Contains(p.result.Errors[intake], refusal) {
		return &Mismatch{
			Subject: intake, Problem: "did not refuse a run that would lose rows",
			Want: []string{"an error that names " + refusal}, Got: []string{p.result.Errors[intake]},
		}
	}
	// After a failure, a model that is built alone may find its inputs unfit.
	// So may a run with --empty, which cannot catch up with a changed contract.
	if len(p.run.Select) > 0 && !wasComplete || p.run.Empty && p.deployed && !wasComplete {
		return nil
	}
	stopped := slices.ContainsFunc(p.models, p.mayFail)
	for _, name := range slices.Concat(p.models, slices.Sorted(maps.Keys(p.result.Errors))) {
		message, failed := p.result.Errors[name]
		planned := slices.Contains(p.run.Fail, name) || slices.Contains(p.run.FailHooks, name) || refused && name == intake || p.mayFail(name)
		expected := p.run.Expect != nil && p.run.Expect.Refused != "" && strings.Contains(message, p.run.Expect.Refused)
		// A test has nothing to read where a model that it needs was refused.
		moot := (refused || stopped) && !slices.Contains(p.models, name)
		if failed && !planned && !expected && !moot {
			return &Mismatch{Subject: name, Problem: "failed", Got: strings.Split(message, "\n")}
		}
	}
	needed := []string{intake, p.name(contract.Ledger), p.name(contract.Staging), p.name(contract.Quarantine), p.name(contract.Audit)}
	for _, m := range p.evaluatedModels() {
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

// mayFail reports whether a model or a test failed in this run, and had a reason to.
func (p *playback) mayFail(name string) bool {
	message, failed := p.result.Errors[name]
	isRefusedPin := p.isPinnedBadly() && strings.Contains(message, scenario.BatchFrom)
	return failed && (isRefusedPin || p.mayStopWith(message) || p.stoppedForLookup(name) || p.stoppedForOverflow(name) || p.stoppedForInherited(name) || p.isEmptyAndRetyped(name))
}

// evaluatedModels returns the models that the evaluator can build: all but the user's own selects.
func (p *playback) evaluatedModels() []*contract.Model {
	return slices.DeleteFunc(slices.Clone(p.c.Models), func(m *contract.Model) bool { return m.Kind == contract.SQL })
}

func (p *playback) checkModels(ctx context.Context) error {
	for _, m := range p.evaluatedModels() {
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

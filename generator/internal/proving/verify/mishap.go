package verify

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// mishaps is what has been done to the tables behind the models' backs. The
// evaluator goes on as if nothing had been: a run may then stop, with a message
// that says how to go on, but whatever it does build must be exact.
type mishaps struct {
	// damaged holds the tables that may still make a run stop.
	damaged    map[string]bool
	wasDamaged bool
	// lost holds what the intake has lost since it was last built.
	lost []scenario.Damage
	// isStateless says that it has lost its state row since.
	isStateless bool
	// isLedgerBehind says that the intake has been written since the ledger was, which then had countedTo as its cutoff.
	isLedgerBehind bool
	countedTo      time.Time
	// mustStop says, by model, why a run must not build it.
	mustStop map[string]string
	// dropped is the intake as it was when it was dropped, until it is built again.
	dropped *reference.Intake
	backups map[string]backup
}

// backup is what the evaluator knew when a table was copied.
type backup struct {
	intakes  []*reference.Intake
	mustStop string
	damaged  bool
	lost     []scenario.Damage
}

// Two of the reasons for which the ledger must stop.
const (
	lostHistory = "the intake was dropped with expired rows"
	lostRows    = "the intake has lost rows or its state"
)

// wayOut matches the advice with which a deliberate stop ends. An error of the warehouse has none.
var wayOut = regexp.MustCompile(`dbt (run|build)|` + scenario.AllowHistoryLoss + `|(?i:upgrade)`)

// mayStopWith reports whether a mishap accounts for an error.
func (p *playback) mayStopWith(message string) bool {
	return len(p.damaged) > 0 && wayOut.MatchString(message) || p.mayStopForChange(message)
}

// doDamage changes a table on the target, and notes what follows from that.
func (p *playback) doDamage(ctx context.Context, d scenario.Damage) error {
	t, ok := p.t.(target.Damageable)
	if !ok {
		return fmt.Errorf("this target cannot damage a table: %w", errors.ErrUnsupported)
	}
	saved, backedUp := p.backups[d.Table]
	switch {
	case !p.exists[d.Table] && !backedUp && p.s.Pos.File == "":
		// Whoever made the scenario up could not know that each run would stop before it got there.
		return nil
	case d.Kind == target.Restore && !backedUp:
		return p.invalid("%s has no backup to restore", d.Table)
	case d.Kind != target.Restore && !p.exists[d.Table]:
		return p.invalid("no run has built %s yet", d.Table)
	}
	damage, m := target.Damage{Kind: d.Kind, Model: d.Table, From: d.From.String(), To: d.To.String()}, p.c.Model(d.Table)
	if m != nil {
		damage.DayColumn = m.Day
	}
	if err := t.Damage(ctx, damage); err != nil {
		return fmt.Errorf("damaging %s: %w", d.Table, err)
	}

	p.wasDamaged = true
	isIntake, ledger := d.Table == p.name(contract.Intake), p.name(contract.Ledger)
	if d.Kind != target.BackUp && (isIntake || d.Table == ledger) && p.mustStop[ledger] == lostRows {
		// After further damage, the ledger may have no way to know.
		p.mustStop[ledger] = ""
	}
	if isIntake && (d.Kind == target.Drop || d.Kind == target.Restore) {
		for _, h := range p.days {
			h.isForeign = d.Kind == target.Drop
		}
	}
	switch d.Kind {
	case target.BackUp:
		p.backups[d.Table] = backup{p.intakes, p.mustStop[d.Table], p.damaged[d.Table], slices.Clone(p.lost)}
		return nil
	case target.Restore:
		p.mustStop[d.Table], p.exists[d.Table] = saved.mustStop, true
		if isIntake {
			p.intakes, p.want, p.lost, p.dropped = saved.intakes, nil, slices.Clone(saved.lost), nil
		}
	case target.Drop:
		p.mustStop[d.Table], p.exists[d.Table] = "", false
		if isIntake {
			p.dropped, p.intakes, p.want, p.lost = p.intakes[0], []*reference.Intake{nil}, nil, nil
			// A week or a month that starts before the first arrival may have had more days, and a filled day there rows, so its model may stop.
			if at := slices.IndexFunc(p.c.Models, func(m *contract.Model) bool {
				return m.Fill || m.Period == contract.ByWeek || m.Period == contract.ByMonth
			}); at >= 0 {
				p.damaged[p.c.Models[at].Name] = true
			}
		}
	case target.Redefine:
		// The table catches up, as after a change of contract.
	case target.NewerFormat:
		p.mustStop[d.Table] = "a later release wrote its state"
	case target.Lose:
		if isIntake {
			p.lost = append(p.lost, d)
			// A ledger that has counted these rows must notice, even if it runs alone.
			if in := p.intakes[0]; p.current[ledger] && in != nil && len(in.WithoutDates(d.From, d.To).Rows) < len(in.Rows) {
				p.mustStop[ledger] = lostRows
			}
		}
	case target.Rekey:
		p.mustStop[d.Table] = "it was built with another key"
	case target.LoseState:
		if p.isStateless = p.isStateless || isIntake; isIntake && p.current[ledger] {
			p.mustStop[ledger] = lostRows
		}
	}
	if p.dropped != nil && !p.exists[ledger] {
		// Only the models can now tell what was lost.
		p.dropped, p.damaged[ledger] = nil, true
	}
	// A table that was dropped, restored or redefined is whole, so nothing is in a run's way.
	if d.Kind != target.Drop && d.Kind != target.Redefine && (d.Kind != target.Restore || saved.damaged) {
		p.damaged[d.Table] = true
	}
	switch {
	case m != nil:
		// A day that the model has lost may wait like one that it never had.
		p.current[m.Name], p.rebuilds = false, append(p.rebuilds, p.rules.Rebuild(nil, p.clock))
		p.forget(m)
	case d.Kind == target.Lose && d.Table != ledger:
		// The models that are built on these tables must stop, or stay exact.
	case isIntake:
		clear(p.current)
	default:
		p.current[d.Table] = false
	}
	return nil
}

// forget drops what is known of a model's table, which has changed unobserved.
func (p *playback) forget(m *contract.Model) {
	if m.Kind != contract.Batch && m.Kind != contract.SQL {
		p.days[m] = &dayHistory{}
	}
	for batch, h := range p.batches {
		if batch == m || batch == m.From {
			h.published, h.rows = nil, nil
		}
	}
}

// followMishaps notes what a run has repaired, and holds it to the stops that are due.
func (p *playback) followMishaps() error {
	intake, ledger := p.name(contract.Intake), p.name(contract.Ledger)
	allowed := p.run.Vars[scenario.AllowHistoryLoss] == true
	if p.run.Empty {
		return nil
	}
	if p.dropped != nil && p.written(intake) {
		refresh := reference.Run{Now: p.run.At, FullRefresh: true, AllowHistoryLoss: allowed}
		// The source may still have all the rows of an expired date.
		isShort := len(reference.Without(p.dropped.Rows, reference.Input(p.rows))) > 0
		if _, err := p.rules.Read(p.dropped, p.rows, refresh); errors.Is(err, reference.ErrHistoryLoss) && isShort {
			p.mustStop[ledger], p.damaged[ledger] = lostHistory, true
		} else if err != nil || p.lacksFirstRows(p.dropped.Rows) {
			p.damaged[ledger] = true
		}
		p.dropped = nil
	}
	if p.mustStop[ledger] == lostRows && p.written(intake) {
		p.mustStop[ledger] = ""
	}
	for _, model := range p.result.Built {
		reason := p.mustStop[model]
		if excused := reason == lostHistory && allowed || reason != lostHistory && reason != lostRows && p.run.FullRefresh; reason != "" && !excused {
			return &Mismatch{Subject: model, Problem: "did not stop, though " + reason}
		}
		p.mustStop[model] = ""
	}
	if p.built(intake) {
		p.lost, p.isStateless = nil, false
	}
	if p.isLedgerBehind = (p.isLedgerBehind || p.written(intake)) && !p.written(ledger); p.written(ledger) && p.intakes[0] != nil {
		p.countedTo = p.intakes[0].Cutoff
	}
	return nil
}

// withoutState returns what a run that may lose history makes of an intake with no state. It starts
// again or, if the ledger has a copy of the state, goes on from there, though that is older than the rows.
func (p *playback) withoutState(before *reference.Intake, run reference.Run) (possible []*reference.Intake) {
	starts := []*reference.Intake{nil}
	if before != nil && p.isLedgerBehind {
		older := *before
		older.Cutoff = p.countedTo
		starts = append(starts, &older)
	}
	for _, start := range starts {
		if after, err := p.rules.Read(start, p.rows, run); err == nil {
			possible = append(possible, after)
		}
	}
	return possible
}

// settleMishaps ends the excuse to stop once a run has built everything exactly.
// Partials are the exception: a lost date goes unnoticed until a day needs it.
func (p *playback) settleMishaps() {
	if len(p.result.Built) < len(p.models) || !p.complete() {
		return
	}
	for table := range p.damaged {
		isPartials := slices.ContainsFunc(p.c.Models, func(m *contract.Model) bool { return m.PartialsName() == table })
		if !isPartials || p.run.FullRefresh {
			delete(p.damaged, table)
		}
	}
}

// overlap plays a run with a second one inside it. Their tables are not compared,
// because either may have written last; the next run must heal them, or stop. On
// a target that cannot be interrupted, the second run follows the first.
func (p *playback) overlap(ctx context.Context, outer, inner scenario.Run) error {
	type played struct {
		run    scenario.Run
		rows   []*rowrules.Row
		kept   bool
		found  reference.Lookups
		result target.Result
	}
	var first, second played
	outer.SkipTests, inner.SkipTests = true, true
	if err := p.prepare(ctx, outer); err != nil {
		return err
	}
	first = played{run: p.run, rows: p.rows, kept: p.promiseKept, found: p.found}
	done := false
	meanwhile := func() (err error) {
		done = true
		if err := p.prepare(ctx, inner); err != nil {
			return err
		}
		second = played{run: p.run, rows: p.rows, kept: p.promiseKept, found: p.found}
		second.result, err = p.t.Run(ctx, p.run.Invocation())
		return err
	}
	var err error
	if t, ok := p.t.(target.Interruptible); ok {
		first.result, err = t.RunInterrupted(ctx, first.run.Invocation(), inner.During, meanwhile)
	} else {
		first.result, err = p.t.Run(ctx, first.run.Invocation())
	}
	order := []*played{&first, &second}
	if done {
		first.found = p.foundAround(inner.During, first.found, second.found)
	}
	if done && inner.During == p.name(contract.Intake) {
		// The first run's intake was written last, from the source as the second found it.
		// It was planned before the source had expired any more rows.
		expired := slices.DeleteFunc(slices.Clone(first.rows), func(row *rowrules.Row) bool { return !p.pruning.Covers(row) })
		first.rows, first.kept = slices.Concat(expired, second.rows), second.kept
		slices.Reverse(order)
	}
	if err == nil && !done {
		err = meanwhile()
	}
	if err != nil {
		return err
	}
	p.damaged[inner.During], p.wasDamaged = true, true
	before := p.intakes
	for _, run := range order {
		if run == &first && order[1] == run {
			// It was planned before the second run, and takes that one's dates and cutoff back.
			p.intakes = slices.Concat(p.intakes, before)
		}
		p.run, p.rows, p.promiseKept, p.found, p.result = run.run, run.rows, run.kept, run.found, run.result
		if err := p.follow(); err != nil {
			return err
		}
		clear(p.current)
		if err := p.checkModels(ctx); err != nil {
			return err
		}
	}
	// Written last, the first run drops the second's markers for vanished keys, having seen no need for its own.
	for _, in := range p.intakes {
		if order[1] == &first && in != nil && before[0] != nil {
			unmarked := *in
			unmarked.Rows = slices.DeleteFunc(slices.Clone(in.Rows), func(row *rowrules.Row) bool { return row.Found && row.Arrival.After(before[0].Cutoff) })
			if len(unmarked.Rows) < len(in.Rows) {
				p.intakes = append(p.intakes, &unmarked)
			}
		}
	}
	p.rows = second.rows
	clear(p.copies)
	return nil
}

// lacksFirstRows reports whether the source has fewer rows up to its first date than were stored, which a
// ledger cannot tell from pruning. The rows of that very date may have been merged into later ones.
// Nor can a model tell why an overwritten row has left a day before that date.
func (p *playback) lacksFirstRows(stored []*rowrules.Row) bool {
	first := rowrules.AfterAnyCutoff
	source := slices.DeleteFunc(reference.Input(p.rows), func(row *rowrules.Row) bool { return !row.Arrived })
	for _, row := range source {
		first = min(first, row.ArrivalDate)
	}
	if p.c.Source.Mutable && slices.ContainsFunc(reference.Without(stored, source), func(row *rowrules.Row) bool { return row.Valid() && !row.Delete && row.Day < first }) {
		return true
	}
	isLater := func(row *rowrules.Row) bool {
		return row.Found || row.ArrivalDate > first || row.ArrivalDate == first && p.c.Source.Mutable
	}
	return len(slices.DeleteFunc(source, isLater)) < len(slices.DeleteFunc(slices.Clone(stored), isLater))
}

package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// deployments is what a playback knows of the changes to its contract. Each intake
// remembers the contract that judged it, so the evaluator catches up in the run in
// which the files do, however many deployments and crashes come before that.
type deployments struct {
	deployed bool
	// format1 holds until today's files have written the intake of the first release.
	format1 bool
	// catchingUp holds from a deployment until a run has been compared.
	catchingUp     bool
	keepsRawLonger bool
	// prunedSooner says that the source has been pruning by a shorter retention than the contract now has.
	prunedSooner bool
	// secrets holds the fields that were sensitive when the intake was last seen to store them.
	secrets []*contract.Field
	// A removed model's table stays, and is in use again if the change is rolled back.
	daysByName    map[string]*dayHistory
	batchesByName map[string]*batchHistory
}

// deploy swaps the files under the built tables, if there is a version to deploy.
func (p *playback) deploy(ctx context.Context, version *scenario.Version) error {
	if version == nil {
		return nil
	}
	if err := p.setFiles(ctx, version.Files); err != nil {
		return fmt.Errorf("deploying %s: %w", version.Name, err)
	}
	before, after := p.c.OnViolation.KeepFor, version.Contract.OnViolation.KeepFor
	p.keepsRawLonger = p.keepsRawLonger || before > 0 && (after == 0 || after > before)
	kept, keeps := p.c.Source.Retention, version.Contract.Source.Retention
	p.prunedSooner = p.prunedSooner || kept > 0 && (keeps == 0 || keeps > kept)
	for _, f := range p.c.Fields {
		p.secrets = slices.DeleteFunc(p.secrets, func(secret *contract.Field) bool { return secret.Name == f.Name })
		if f.Sensitive && p.built(p.name(contract.Intake)) {
			p.secrets = append(p.secrets, f)
		}
	}
	p.c, p.models, p.rules = version.Contract, p.t.Models(), reference.New(version.Contract)
	p.source, p.want, p.deployed, p.catchingUp = p.s.Source(p.c, p.rules), nil, true, true
	clear(p.current)
	p.days, p.daysByName = byNewModels(p.c, p.days, p.daysByName)
	p.batches, p.batchesByName = byNewModels(p.c, p.batches, p.batchesByName)
	for m, h := range p.batches {
		if h.published, h.rows = nil, nil; m.Kind != contract.Batch {
			delete(p.batches, m)
		}
	}
	for _, m := range p.c.ModelsOfKind(contract.Batch) {
		delete(p.days, m)
	}
	p.restate(func(row *rowrules.Row) *rowrules.Row { return p.source.Row(row.Number) })
	clear(p.copies)
	return nil
}

func (p *playback) setFiles(ctx context.Context, files map[string]string) error {
	switch t := p.t.(type) {
	case interface{ SetFiles(map[string]string) error }:
		return t.SetFiles(files)
	case interface {
		SetFiles(context.Context, map[string]string) error
	}:
		return t.SetFiles(ctx, files)
	}
	return fmt.Errorf("this target cannot take other files: %w", errors.ErrUnsupported)
}

// byNewModels hands each model's history to the model of that name in a new contract.
func byNewModels[H any](c *contract.Contract, histories map[*contract.Model]*H, byName map[string]*H) (map[*contract.Model]*H, map[string]*H) {
	if byName == nil {
		byName = map[string]*H{}
	}
	for m, h := range histories {
		byName[m.Name] = h
	}
	histories = map[*contract.Model]*H{}
	for _, m := range c.Models {
		if h := byName[m.Name]; h != nil {
			histories[m] = h
		}
	}
	return histories, byName
}

// restate rebuilds each earlier state of the intake under the present contract. A
// deferred day must stand as one of those has it, so a day may go on waiting for
// its late rows, but never with a verdict of the old contract.
func (p *playback) restate(judged func(*rowrules.Row) *rowrules.Row) {
	for i, earlier := range p.rebuilds {
		var rows []*rowrules.Row
		for _, row := range earlier.Rows {
			switch {
			case row.Found && earlier.Rules != p.rules:
				rows = append(rows, p.rules.ConvertedMarker(earlier.Rules, row))
			case row.Found:
				rows = append(rows, row)
			case !row.IsPrevious:
				rows = append(rows, judged(row).WithPrevious()...)
			}
		}
		p.rebuilds[i] = p.rules.Rebuild(rows, earlier.Cutoff)
	}
}

// followCatchUp restates the past once more when the intake has caught up, since
// only then is it known which rows were judged without the source.
func (p *playback) followCatchUp(ctx context.Context) error {
	if p.deployed && p.built(p.name(contract.Intake)) {
		p.format1 = false
	}
	if !p.catchingUp || p.want == nil {
		return nil
	}
	p.catchingUp = false
	if err := p.checkPurged(ctx); err != nil {
		return err
	}
	held := map[int]*rowrules.Row{}
	for _, row := range p.want.Rows {
		if !row.IsPrevious {
			held[row.Number] = row
		}
	}
	p.restate(func(row *rowrules.Row) *rowrules.Row {
		if same := held[row.Number]; same != nil {
			return same
		}
		return row
	})
	return nil
}

// checkPurged looks in the intake itself for the values of a sensitive field that has been removed.
func (p *playback) checkPurged(ctx context.Context) error {
	intake := p.name(contract.Intake)
	for _, f := range p.secrets {
		// A column that is gone cannot be read, which is as it should be.
		rows, _ := p.t.Read(ctx, intake, []target.Column{{Name: f.Name, Type: target.Type(f.Type)}})
		if p.c.Field(f.Name) == nil && p.built(intake) && slices.ContainsFunc(rows, func(row target.Row) bool { return row[0] != nil }) {
			return &Mismatch{Subject: intake, Problem: "still has values of the removed sensitive field " + f.Name}
		}
	}
	return nil
}

// stopsForMeaning reports whether the intake must ask for a full refresh. Where
// the table cannot know what has changed, it is taken at its word.
func (p *playback) stopsForMeaning() bool {
	changed := 0
	for _, in := range p.intakes {
		if p.rules.ChangesMeaning(in) {
			changed++
		}
	}
	stopped := strings.Contains(p.result.Errors[p.name(contract.Intake)], "--full-refresh")
	return !p.run.FullRefresh && changed > 0 && (stopped || changed == len(p.intakes) && !p.format1)
}

// withRemovedValues returns what else a run may make of an intake, if a removed field comes back.
func (p *playback) withRemovedValues(before, plain *reference.Intake, run reference.Run) (others []*reference.Intake) {
	choices := [][]contract.Day{nil}
	for _, date := range p.rules.RemovedDates(before, plain) {
		for _, kept := range choices {
			choices = append(choices, append(slices.Clip(kept), date))
		}
	}
	for _, run.KeptRemoved = range choices[1:] {
		if after, err := p.rules.Read(before, p.rows, run); err == nil {
			others = append(append(others, after), p.rules.PartlyHealed(after, p.rows)...)
		}
	}
	return others
}

// isEmptyAndRetyped reports whether dbt has asked to refresh a model that has no row to store its definition in.
func (p *playback) isEmptyAndRetyped(name string) bool {
	h := p.days[p.c.Model(name)]
	return p.deployed && h != nil && len(h.table.Rows) == 0 && strings.Contains(p.result.Errors[name], "out of sync (new: [], gone: []")
}

package derive

import (
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// changedSource takes rows from a source that has the only record of them, just
// where a run needs them: to look a key up, and to build a model again.
func (b *builder) changedSource() {
	if !b.C.Source.NoCopy {
		return
	}
	old := b.onTime()
	b.several()
	b.wait(5)
	b.runAfter()
	first := b.onTime()
	b.redeliver(b.onTime())
	b.wait(1)
	b.runAfter()

	// Without its first copy, this one would count a second time.
	b.redeliver(first)
	b.erase(first)
	b.runAfter()
	b.run().Repair = true

	b.erase(old)
	run := b.runAfter()
	run.FullRefresh, run.Select = true, b.modelsAfterLedger()
	b.run().Repair = true

	// A catch-up reads all history again. It may give up a row only on the dates that the run reads anyway.
	last := b.onTime()
	b.onTime()
	b.wait(1)
	b.runAfter()
	b.erase(last)
	b.wait(1)
	redefine := scenario.Damage{Kind: target.Redefine, Table: b.relation(contract.Intake)}
	for _, days := range []int{0, 1, 2} {
		b.runAfter(redefine).Vars[scenario.RereadDays] = days
	}
}

// modelsAfterLedger lists the contract's own models and their partials.
func (b *builder) modelsAfterLedger() []string {
	_, names := b.dayModels()
	for _, m := range b.C.Models {
		names = append(names, m.Name)
	}
	return names
}

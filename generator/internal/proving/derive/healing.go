package derive

import (
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/rowmaker"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// fiveDates adds rows on five dates, and returns one of each.
func (b *builder) fiveDates() (events []*rowmaker.Event) {
	for range 5 {
		b.onTime()
		events = append(events, b.onTime())
		b.wait(1)
	}
	return events
}

// oldChanges edits, adds and removes rows on dates that have been read, in a source so small that each run compares all of it.
func (b *builder) oldChanges() {
	if b.C.Time.Arrival == "" {
		return
	}
	events := b.fiveDates()
	b.runAfter()
	b.edit(events[1])
	b.erase(events[2])
	b.backdate(b.late(3), 3)
	b.run()
	b.runAfter().Repair = true
	// Rows turn up at the very end of a date, and at the very start of one.
	midnight := b.Date(events[2].Arrival).Start(b.C.Time.Zone)
	for _, arrival := range []time.Time{midnight.Add(-time.Microsecond), midnight} {
		e := b.Happened(b.onTime(), arrival)
		e.Readable, e.Arrival = e.Arrival.Add(b.C.Time.Safety), arrival
		b.runAfter()
	}
}

// census changes a source that counts as large, in one way at a time, and lets the audit come to an edited date.
func (b *builder) census() {
	if b.C.Time.Arrival == "" {
		return
	}
	defer func() {
		for _, run := range b.Runs {
			run.Vars[scenario.AuditRows] = 0
		}
	}()
	events := b.fiveDates()
	b.onTime() // a source.ref is read on from the date of its latest row
	b.runAfter()
	b.backdate(b.late(3), 3)
	b.runAfter()
	// With a recheck or a long time.safety, a run reads the last date anyway, and audits another.
	if b.isPruned() && !b.C.Time.ArrivalIsDate && b.C.Time.Recheck == 0 && b.C.Time.Safety < 8*time.Hour {
		// The first run of a new date audits the last one that has rows, and what it finds there sends it through all.
		b.Happened(b.edit(events[4]), events[4].Arrival.Add(-rowmaker.Day))
		b.edit(events[0])
		b.wait(1)
		b.run()
	}
	if b.C.Delivery.Keep == contract.KeepLatest {
		b.overwrite(events[3])
		b.runAfter()
	}
	b.erase(events[2])
	b.wait(1)
	b.run()
	b.restore(events[2])
	b.runAfter()
}

func (b *builder) isPruned() bool { return b.C.Source.Partition != nil || !b.C.Time.ArrivalAsText }

// reload takes most rows from a mutable source at once.
func (b *builder) reload() {
	if !b.C.Source.Mutable {
		return
	}
	b.onTime()
	b.clock = b.clock.Add(time.Hour)
	events := b.crowd(43)
	b.wait(1)
	b.runAfter()
	// Eleven keys may go if 33 rows are left, and not if 32 are. Ten may always go.
	for _, step := range []struct{ comes, goes int }{{0, 11}, {10, 11}} {
		b.crowd(step.comes)
		for _, e := range events[:step.goes] {
			b.erase(e)
		}
		events = events[step.goes:]
		b.runAfter()
	}
	b.runAfter().Repair = true
	for _, e := range events[:10] {
		b.erase(e)
	}
	b.runAfter()
}

// largeSource has copies and corrections of old and recent rows in a source that counts as large, whose tests read less.
func (b *builder) largeSource() {
	old := b.onTime()
	b.correct(b.correct(old))
	var vanishing *rowmaker.Event
	if b.C.Source.Mutable && b.C.Time.Arrival != "" {
		b.onTime() // the loss of the oldest row would pass for pruning
		vanishing = b.onTime()
	}
	b.wait(b.C.Reconcile.Days + 3)
	events := b.fiveDates()
	b.runAfter().Vars[scenario.AuditRows] = 0
	b.redeliver(old)
	b.move(events[0], 1)
	b.remove(events[1])
	if b.C.Delivery.Keep == contract.KeepLatest {
		b.overwrite(events[2])
	}
	b.tie(b.onTime())
	b.late(b.C.Time.FinalAfter + 2)
	b.wait(2)
	b.run().Vars[scenario.AuditRows] = 0
	if vanishing != nil { // its row is old and its marker recent, and a total to date needs both
		b.erase(vanishing)
		b.wait(1)
		b.run().Vars[scenario.AuditRows] = 0
	}
	if b.canHold() { // what arrives on the date of a hold must not outrank what is published
		b.wait(1)
		b.correct(events[4])
		b.late(b.C.Time.FinalAfter + 9) // nor may it change a final day
		b.quarantine(b.C.OnViolation.MinRows+2, b.C.OnViolation.MinRows+2)
		b.run().Vars[scenario.AuditRows] = 0
	}
}

// oldVersions changes the dates of overwritten versions in a source that counts as large,
// where a run that looks at such a date need not look at that of the version's successor.
func (b *builder) oldVersions() {
	if b.C.Delivery.Keep != contract.KeepLatest || b.C.Time.Arrival == "" {
		return
	}
	events := b.fiveDates()
	twin := b.redeliver(events[3])
	twin.Arrival = events[3].Arrival
	run := func(days int) *scenario.Run {
		b.wait(days)
		run := b.runAfter()
		run.Vars[scenario.AuditRows] = 0
		return run
	}
	run(0)
	if marks := b.C.Delivery.DeleteWhen; b.C.Source.Mutable && len(marks) > 0 {
		b.putInPlace(events[4], b.mark(events[4], marks))
		run(0)
	}
	successor := b.overwrite(events[1])
	b.spoil(b.overwrite(events[2]))
	run(2)
	b.erase(b.events[2]) // the other rows of those dates
	b.erase(b.events[4])
	run(0)
	b.erase(events[3])
	b.erase(twin)
	run(0)
	b.erase(successor)
	b.restore(events[1])
	run(0).SkipTests = false
}

// restore brings an erased row back under its old stamp.
func (b *builder) restore(e *rowmaker.Event) {
	restored := b.redeliver(e)
	restored.Readable, restored.Arrival = restored.Arrival.Add(b.C.Time.Safety), e.Arrival
}

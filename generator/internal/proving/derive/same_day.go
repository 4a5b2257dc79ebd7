package derive

import (
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
)

// sameDay tries the edges of the arrival dates that a run searches under
// delivery.same_day, and then breaks that promise.
func (b *builder) sameDay() {
	if !b.C.Delivery.SameDay {
		return
	}
	// The first rows are of an old day, of today, and as far ahead of their arrival as they may be.
	old, plain, ahead := b.late(9), b.onTime(), b.ahead()
	b.correct(old)
	b.run().SkipTests = true
	b.wait(3)
	b.onTime()
	b.run().SkipTests = true
	// The date that this run reaches back to also holds rows of days that it does not touch.
	b.wait(1)
	b.correct(ahead)
	b.run().SkipTests = true
	b.wait(1)
	withdrawn := b.remove(old)
	b.run().SkipTests = true
	// Only a stored row now tells which day is touched.
	b.erase(withdrawn)
	b.wait(1)
	b.run().SkipTests = true
	b.move(plain, 0)
	b.run().Vars[scenario.FullHistory] = true
}

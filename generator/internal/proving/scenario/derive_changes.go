package scenario

import (
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Deployments returns scenarios that build tables with one version of a contract,
// deploy another over them, and run on. The second has a crash and, unless the
// base's files are those of format 1, a rollback.
func Deployments(base, changed *Version, format1 bool, seed uint64) (scenarios []*Scenario, err error) {
	for _, theme := range []string{"deployment", "deployment with bad rows and a crash"} {
		ch, rough := newChorus([]*Version{base, changed}, seed), theme != "deployment"
		ch.history(rough)
		ch.deploy(1)
		if rough {
			ch.run().Fail = []string{ch.relation(contract.Ledger)}
		}
		ch.goOn(rough)
		if rough && !format1 {
			ch.deploy(0)
			ch.goOn(false)
		}
		s, err := ch.finish(fmt.Sprintf("%s (seed %d)", theme, seed))
		if err != nil {
			return nil, err
		}
		s.Format1, scenarios = format1, append(scenarios, s)
	}
	return scenarios, nil
}

// history builds the tables before a deployment. Its dates lie on both sides of a
// since or an until that the change brings, and its first rows have expired.
func (ch *chorus) history(rough bool) {
	for _, date := range ch.stories[1].dates() {
		if !slices.Contains(ch.dates(), date) {
			ch.startOn(date - 1)
		}
	}
	twoDays := func() {
		ch.day(rough)
		ch.day(rough)
		ch.run()
	}
	twoDays()
	if retention := max(ch.c.Source.Retention, ch.stories[1].c.Source.Retention); retention > 0 {
		ch.clock = ch.clock.Add(retention)
		ch.run()
	}
	twoDays()
}

// day adds a day's rows in the form of each version, and lets the day pass. Rough
// rows also try the limits of each field that the versions do not share.
func (ch *chorus) day(rough bool) {
	for i, st := range ch.stories {
		other := ch.stories[len(ch.stories)-1-i].c
		ch.tell(st, func(st *story) {
			st.several()
			st.redeliver(st.earlier())
			st.move(st.earlier(), 1)
			if rough {
				st.tie(st.onTime())
				st.remove(st.earlier())
				st.spoil(st.onTime())
				st.tryLimits(other)
			}
		})
	}
	ch.wait(1)
}

// tryLimits adds rows with awkward values of the fields that another contract
// lacks or has with other rules. They arrive at once, however many there are.
func (st *story) tryLimits(other *contract.Contract) {
	rules := func(f *contract.Field) string {
		return fmt.Sprint(f.Type, f.Required, f.Min, f.Max, f.Values, f.Pattern, f.Since, f.Origins(), f.Warns, f.MissingValues, f.Round != nil)
	}
	now := st.clock
	for _, f := range st.c.Fields {
		if same := other.Field(f.Name); same == nil || rules(same) != rules(f) {
			for _, raw := range st.awkward(f, st.today()) {
				st.onTime().raws[f], st.clock = raw, now
			}
		}
	}
	st.clock = now.Add(time.Minute)
}

// goOn makes the first run after a deployment, follows the advice of any model
// that stopped in it, and then takes in another day and runs the tests.
func (ch *chorus) goOn(rough bool) {
	ch.run()
	ch.run().Repair = true
	ch.day(rough)
	ch.run().SkipTests = false
}

// RandomChanges is Random for a contract that changes between runs. The versions
// are deployed in order, now and then with a step back, and any run but the last
// two may crash. The error is for versions that no one table can feed.
func RandomChanges(versions []*Version, seed uint64, runs int) (*Scenario, error) {
	ch := newChorus(versions, seed)
	dice := ch.stories[0]
	ch.startOn(ch.today() - contract.Day(dice.IntN(3)))
	clean := (ch.canHold() || len(ch.c.Grain.Unique) > 0) && !dice.oneIn(3)
	unreliable, prunes, deployed := dice.oneIn(4), dice.oneIn(2), 0
	for i := range runs {
		for range 1 + dice.IntN(3) {
			ch.pass()
			for range dice.IntN(6) {
				ch.tell(pick(dice.Rand, ch.stories...), func(st *story) { st.anyMove(clean, unreliable && i > 0) })
			}
		}
		switch {
		case i == 0:
		case deployed > 0 && dice.oneIn(3):
			deployed--
			ch.deploy(deployed)
		case deployed+1 < len(versions) && (deployed == 0 || !dice.oneIn(3)):
			deployed++
			ch.deploy(deployed)
		}
		run := ch.run()
		if run.Repair = i > 1 && dice.oneIn(2); dice.oneIn(4) {
			ch.anyVars(run, unreliable)
		}
		ch.mayPrune(run, prunes && i > 0)
		if i > 0 && i+1 < runs {
			ch.anyFailure(run, false)
		}
	}
	last := ch.run()
	last.Repair, last.SkipTests = true, false
	return ch.finish(fmt.Sprintf("random changes (seed %d)", seed))
}

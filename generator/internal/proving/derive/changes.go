package derive

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/rowmaker"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Deployments returns scenarios that build tables with one version of a contract,
// deploy another over them, and run on. The second has a crash and, unless the
// base's files are of an earlier format, a rollback.
func Deployments(base, changed *scenario.Version, format1 bool, seed uint64) (scenarios []*scenario.Scenario, err error) {
	for _, theme := range []string{"deployment", "deployment with bad rows and a crash"} {
		vb, rough := newVersionBuilders([]*scenario.Version{base, changed}, seed), theme != "deployment"
		vb.history(rough)
		vb.deploy(1)
		if rough {
			// What follows the intake is built first, as by a job of its own.
			vb.run().Select = slices.DeleteFunc(slices.Clone(changed.Models), func(model string) bool { return model == vb.relation(contract.Intake) })
			vb.run().Empty = true
			vb.run().Fail = []string{vb.relation(contract.Ledger)}
		}
		vb.goOn(rough)
		if rough && formatOf(base) == formatOf(changed) {
			vb.deploy(0)
			vb.goOn(false)
		}
		s, err := vb.finish(fmt.Sprintf("%s (seed %d)", theme, seed))
		if err != nil {
			return nil, err
		}
		s.Format1, scenarios = format1, append(scenarios, s)
	}
	return scenarios, nil
}

var formatMacro = regexp.MustCompile(`macro tidemark_format\(\) %\}\s*\{\{ return\((\d+)\)`)

// formatOf returns the format that a version's files write, or nothing for the first.
func formatOf(v *scenario.Version) string {
	for _, text := range v.Files {
		if found := formatMacro.FindStringSubmatch(text); found != nil {
			return found[1]
		}
	}
	return ""
}

// history builds the tables before a deployment. Its dates lie on both sides of a
// since or an until that the change brings, and its first rows have expired.
func (vb *versionBuilders) history(rough bool) {
	for _, date := range vb.builders[1].dates() {
		if !slices.Contains(vb.dates(), date) {
			vb.startOn(date - 1)
		}
	}
	twoDays := func() {
		vb.day(rough)
		vb.day(rough)
		vb.run()
	}
	twoDays()
	if retention := max(vb.C.Source.Retention, vb.builders[1].C.Source.Retention); retention > 0 {
		// These dates are on both sides of the last that has expired by the deployment.
		start := vb.clock
		for range min(6, int(retention/rowmaker.Day)) {
			vb.tell(vb.builder, func(b *builder) { b.onTime() })
			vb.wait(1)
		}
		vb.clock = start.Add(retention + time.Hour)
		vb.run()
	}
	twoDays()
}

// day adds a day's rows in the form of each version, and lets the day pass. Rough
// rows also try the limits of each field that the versions do not share.
func (vb *versionBuilders) day(rough bool) {
	for i, b := range vb.builders {
		other := vb.builders[len(vb.builders)-1-i].C
		vb.tell(b, func(b *builder) {
			b.several()
			b.redeliver(b.earlier())
			b.move(b.earlier(), 1)
			if rough {
				b.tie(b.onTime())
				b.remove(b.earlier())
				b.spoil(b.onTime())
				b.tryLimits(other)
			}
		})
	}
	vb.wait(1)
}

// tryLimits adds rows with awkward values of the fields that another contract
// lacks or has with other rules. They arrive at once, however many there are.
func (b *builder) tryLimits(other *contract.Contract) {
	rules := func(f *contract.Field) string {
		return fmt.Sprint(f.Type, f.Required, f.Min, f.Max, f.Values, f.Pattern, f.Since, f.Origins(), f.Warns, f.MissingValues, f.Round != nil)
	}
	now := b.clock
	for _, f := range b.C.Fields {
		if same := other.Field(f.Name); same == nil || rules(same) != rules(f) {
			for _, raw := range b.Awkward(f, b.today()) {
				b.late(rowmaker.Pick(b.Rand, 0, 9)).Raws[f], b.clock = raw, now
			}
		}
	}
	b.clock = now.Add(time.Minute)
}

// goOn makes the first run after a deployment, follows the advice of any model
// that stopped in it, and then takes in another day and runs the tests.
func (vb *versionBuilders) goOn(rough bool) {
	vb.run()
	vb.run().Repair = true
	vb.day(rough)
	vb.run().SkipTests = false
}

// RandomChanges is Random for a contract that changes between runs. The versions
// are deployed in order, now and then with a step back, and any run but the last
// two may crash. The error is for versions that no one table can feed.
func RandomChanges(versions []*scenario.Version, seed uint64, runs int) (*scenario.Scenario, error) {
	vb := newVersionBuilders(versions, seed)
	dice := vb.builders[0]
	vb.startOn(vb.today() - contract.Day(dice.IntN(3)))
	clean := (vb.canHold() || len(vb.C.Grain.Unique) > 0) && !dice.OneIn(3)
	unreliable, prunes, deployed := dice.OneIn(4), dice.OneIn(2), 0
	for i := range runs {
		for range 1 + dice.IntN(3) {
			vb.pass()
			for range dice.IntN(6) {
				vb.tell(rowmaker.Pick(dice.Rand, vb.builders...), func(b *builder) { b.anyMove(clean, unreliable && i > 0) })
			}
		}
		switch {
		case i == 0:
		case deployed > 0 && dice.OneIn(3):
			deployed--
			vb.deploy(deployed)
		case deployed+1 < len(versions) && (deployed == 0 || !dice.OneIn(3)):
			deployed++
			vb.deploy(deployed)
		}
		run := vb.run()
		if run.Repair = i > 1 && dice.OneIn(2); dice.OneIn(4) {
			vb.anyVars(run, unreliable)
		}
		vb.mayPrune(run, prunes && i > 0)
		if i > 0 && i+1 < runs {
			vb.anyFailure(run, false)
		}
	}
	last := vb.run()
	last.Repair, last.SkipTests = true, false
	return vb.finish(fmt.Sprintf("random changes (seed %d)", seed))
}

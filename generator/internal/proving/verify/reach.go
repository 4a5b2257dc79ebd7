package verify

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

// This file holds a select to what its contract says of it: that each day of its result
// follows from the input rows within reach of that day. Nothing generated runs here.

// CheckReach tries a select on all the rows of a scenario. It returns what is wrong with
// the select, if anything, and whether the select returned a row.
func CheckReach(ctx context.Context, c *contract.Contract, m *contract.Model, s *scenario.Scenario, open ScratchOpener,
) (fault *diag.Diagnostic, hasRows bool, err error) {
	o, err := openOracle(ctx, m, open)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = o.db.Close() }()
	now := s.Runs[len(s.Runs)-1].At
	var inputs []reference.Table
	for _, input := range m.Inputs {
		part, rules := s.Of(input.Name), reference.New(input.Contract)
		source := part.Source(input.Contract, rules)
		rows := make([]*rowrules.Row, len(part.Rows))
		for i := range rows {
			rows[i] = source.Row(i)
		}
		inputs = append(inputs, inputTable(withoutHold(rules.Rebuild(rows, now).WithLookups(part.LookupsAt(input.Contract, now)))))
	}
	if err := o.load(ctx, inputs, now); err != nil {
		return nil, false, err
	}
	all, err := o.run(ctx, nil)
	if err != nil {
		return nil, false, err
	}
	fault, err = o.findFault(ctx, c, all)
	return fault, len(all) > 0, err
}

func withoutHold(b *reference.Rebuild) *reference.Rebuild {
	lifted := *b
	lifted.Published, lifted.Hold = b.Accepted, nil
	return &lifted
}

// daysOf returns the days on which an input has rows, in order.
func daysOf(input reference.Table) (days []contract.Day) {
	at := dayColumn(input)
	for _, row := range input.Rows {
		days = append(days, row[at].(contract.Day))
	}
	slices.Sort(days)
	return slices.Compact(days)
}

// daysInReach returns the days that a model keeps track of, given its inputs' rows. A
// reach of all has no end, and adds no day.
func daysInReach(m *contract.Model, inputs []reference.Table) map[contract.Day]bool {
	days := map[contract.Day]bool{}
	for i, input := range m.Inputs {
		for _, own := range daysOf(inputs[i]) {
			for day := own - contract.Day(input.After%contract.AllDays); day <= own+contract.Day(input.Before%contract.AllDays); day++ {
				days[day] = true
			}
		}
	}
	return days
}

// overreach is a day of the result that depends on rows beyond one end of one input's reach.
type overreach struct {
	input    int
	isAfter  bool
	day      contract.Day
	distance int
	within   []string // the day's rows without them
}

// findFault compares each day of the result over all history with that day over its reach alone.
func (o *oracle) findFault(ctx context.Context, c *contract.Contract, all selected) (*diag.Diagnostic, error) {
	fault := func(rule, hint string, want, got []string, format string, args ...any) (*diag.Diagnostic, error) {
		d := diag.Errorf(diag.Pos{File: c.SelectPath(o.m)}, rule, format, args...).WithHint(hint)
		d.Detail = (&Mismatch{Want: without(want, got), Got: without(got, want)}).Detail()
		return &d, nil
	}
	if rows := all[noDay]; rows != nil {
		return fault("row-without-day", "give every row a day, or leave such rows out", nil, rows,
			"the select of %s returns rows whose %s is null, and they would not be published", o.m.Name, o.m.Day)
	}
	days := slices.Collect(maps.Keys(all))
	for _, input := range o.inputs {
		days = append(days, daysOf(input)...)
	}
	slices.Sort(days)
	var worst *overreach
	for _, day := range slices.Compact(days) {
		found, err := o.overreachOn(ctx, day, all[day])
		if err != nil {
			return nil, err
		}
		if found != nil && found.input < 0 {
			return fault("unstable-select", "give each window function and each aggregate of lists an order with no ties, and use nothing random",
				all[day], found.within, "the select of %s gives %s different rows from the same input", o.m.Name, day)
		}
		if found != nil && (worst == nil || found.distance > worst.distance) {
			worst = found
		}
	}
	if worst != nil {
		input := o.m.Inputs[worst.input]
		side, declared := "before", input.Before
		if worst.isAfter {
			side, declared = "after", input.After
		}
		d, _ := fault("reach-exceeded",
			fmt.Sprintf("set days_%s of %s to at least %d, or to all if the select sets no limit; or limit the select", side, input.Name, worst.distance),
			all[worst.day], worst.within, "the rows of %s for %s depend on %s from %s %s that day, and days_%[5]s is %d",
			o.m.Name, worst.day, input.Name, countDays(worst.distance), side, declared)
		d.Pos = c.At("models." + o.m.Name + ".inputs." + input.Name + ".days_" + side)
		return d, nil
	}
	tracked := daysInReach(o.m, o.inputs)
	for _, day := range slices.Sorted(maps.Keys(all)) {
		if !tracked[day] {
			return fault("reach-exceeded", "in place of all, give days_before or days_after a number that reaches from such a day to a row", nil, all[day],
				"the select of %s returns rows for %s, which would not be published, because no input has a row on that day", o.m.Name, day)
		}
	}
	return nil, nil
}

func countDays(n int) string {
	if n == 1 {
		return "1 day"
	}
	return fmt.Sprint(n, " days")
}

// overreachOn returns nil if a day follows from its reach. Otherwise it opens every reach
// and closes their ends one at a time, until one makes the day differ. The input is -1 if
// the day differs with all of them open.
func (o *oracle) overreachOn(ctx context.Context, day contract.Day, want []string) (found *overreach, err error) {
	var got []string
	agrees := func(spans []span) bool {
		var result selected
		if err == nil {
			result, err = o.run(ctx, spans)
		}
		got = result[day]
		return err != nil || slices.Equal(want, got)
	}
	var declared, open []span
	for _, input := range o.m.Inputs {
		declared = append(declared, reachOf(input, day))
		open = append(open, reachOf(contract.Input{Before: contract.AllDays, After: contract.AllDays}, day))
	}
	if agrees(declared) {
		return nil, err
	} else if !agrees(open) {
		return &overreach{input: -1, within: got}, nil
	}
	for i := range o.m.Inputs {
		for _, isAfter := range []bool{false, true} {
			end, limit, beyond := &open[i].first, declared[i].first, daysOf(o.inputs[i])
			if isAfter {
				end, limit = &open[i].last, declared[i].last
			} else {
				slices.Reverse(beyond)
			}
			if *end = limit; agrees(open) {
				continue
			}
			found = &overreach{input: i, isAfter: isAfter, day: day, within: got}
			for _, other := range beyond {
				if *end = other; !declared[i].has(other) && other > day == isAfter {
					if found.distance = int(max(other-day, day-other)); agrees(open) {
						break
					}
				}
			}
			return found, err
		}
	}
	return &overreach{input: -1, within: got}, err
}

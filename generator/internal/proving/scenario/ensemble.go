package scenario

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// ensemble writes one story for a contract and one for each other input of its
// selects, on one clock, and with rows that the selects are likely to join.
type ensemble struct {
	stories []*story // the contract's own comes first
	links   []link
}

// link is two fields that a select is likely to join on. Each is listed both ways round.
type link struct {
	story, otherStory *story
	field, otherField *contract.Field
}

var (
	sqlEquality = regexp.MustCompile("(\\w+)[\"`]?\\s*=\\s*(?:[\\w\"`]+\\.)?[\"`]?(\\w+)")
	// sqlComparison matches a name and the literals that it is compared with.
	sqlComparison = regexp.MustCompile(`(?i)(\w+)\W?\s*(?:[<>!=]+|in|like)\s*\(?((?:\s*(?:'[^']*'|-?\d+(?:\.\d+)?)\s*,?)+)`)
	sqlLiteral    = regexp.MustCompile(`'[^']*'|-?\d+(?:\.\d+)?`)
)

// newEnsemble takes the user's own scenarios as examples of what the fields hold.
func newEnsemble(c *contract.Contract, models []string, examples []*Scenario, seed uint64) *ensemble {
	var selects string
	for _, m := range c.ModelsOfKind(contract.SQL) {
		selects += m.Select + "\n"
	}
	en := &ensemble{}
	for i, member := range append([]*contract.Contract{c}, c.Partners()...) {
		st := newStory(member.WithoutSQL(), models, seed+uint64(i)<<32)
		st.borrowValues(examples)
		st.learnLiterals(selects)
		en.stories = append(en.stories, st)
	}
	equated := map[[2]string]bool{}
	for _, match := range sqlEquality.FindAllStringSubmatch(strings.ToLower(selects), -1) {
		equated[[2]string{match[1], match[2]}], equated[[2]string{match[2], match[1]}] = true, true
	}
	for _, st := range en.stories {
		for _, other := range en.stories {
			for _, f := range st.joinable() {
				for _, theirs := range other.joinable() {
					names := [2]string{strings.ToLower(f.Name), strings.ToLower(theirs.Name)}
					if f != theirs && (equated[names] || names[0] == names[1]) {
						en.links = append(en.links, link{st, other, f, theirs})
					}
				}
			}
		}
	}
	en.sync()
	return en
}

// joinable lists the fields whose values may be taken from another row.
func (st *story) joinable() []*contract.Field {
	return slices.DeleteFunc(slices.Clone(st.c.Fields), func(f *contract.Field) bool {
		return f == st.c.Time.Event || slices.Contains(st.c.Delivery.Sequence, f) || slices.Contains(st.c.Delivery.DeleteWhen.Fields(), f)
	})
}

// borrowValues makes the texts and documents in the user's scenarios the common ones. A
// contract does not say what is inside them, and a select that parses one needs to be right.
func (st *story) borrowValues(examples []*Scenario) {
	const few = 3
	for _, f := range st.c.Fields {
		if f.Type != contract.JSON && f.Type != contract.String || len(f.Values) > 0 || slices.Contains(st.c.Grain.Key, f) {
			continue
		}
		var seen []contract.Value
		for _, example := range examples {
			if part := example.Of(st.c.Name); part.Contract == st.c.Name {
				for _, row := range part.Rows[:min(len(part.Rows), 100)] {
					if judged := st.rules.Judge(row.Values); judged.Valid() && !judged.Delete {
						if value := st.rules.Value(judged, f); value != nil && !contains(seen, value) {
							seen = append(seen, value)
						}
					}
				}
			}
		}
		if len(seen) == 0 && f.Type == contract.JSON {
			seen = []contract.Value{"[]"}
		}
		st.used[f] = slices.Repeat(seen, few)[:max(len(seen), few*min(1, len(seen)))]
	}
}

// learnLiterals makes a field often have a value that a select compares it with.
func (st *story) learnLiterals(selects string) {
	for _, match := range sqlComparison.FindAllStringSubmatch(selects, -1) {
		for _, f := range st.joinable() {
			for _, literal := range sqlLiteral.FindAllString(match[2], -1) {
				value, fault := reference.ReadText(f.Type, strings.Trim(literal, "'%"), st.c.Time.Zone)
				if !strings.EqualFold(f.Name, match[1]) || fault != "" || value == "" {
					continue
				}
				for _, near := range []contract.Value{value, step(f, value, 1, false)} {
					if near != nil && st.allows(f, near) {
						st.namedValues[f] = append(st.named(f), near)
					}
				}
			}
		}
	}
}

// sync moves every clock on to the one that is furthest.
func (en *ensemble) sync() time.Time {
	now := slices.MaxFunc(en.stories, func(a, b *story) int { return a.clock.Compare(b.clock) }).clock
	for _, st := range en.stories {
		st.clock = now
	}
	return now
}

// run adds a run that reads all that has arrived in any source. The result is valid until the next run.
func (en *ensemble) run() *Run {
	at := en.sync()
	for _, st := range en.stories {
		if last := st.run(); last.At.After(at) {
			at = last.At
		}
	}
	for _, st := range en.stories {
		st.Runs[len(st.Runs)-1].At, st.clock = at, at.Add(time.Second)
	}
	return &en.stories[0].Runs[len(en.stories[0].Runs)-1]
}

// join gives a story's event the values in which it is linked to another story's.
func (en *ensemble) join(st *story, e *event, other *story, theirs *event) {
	for _, l := range en.links {
		if value := theirs.values[l.otherField]; l.story == st && l.otherStory == other && value != nil {
			if ours, fault := reference.ReadText(l.field.Type, reference.Text(value), time.UTC); fault == "" && st.allows(l.field, ours) {
				e.values[l.field] = ours
			}
		}
	}
}

func (en *ensemble) finish(name string) *Scenario {
	s := en.stories[0].finish(name)
	s.WithSelects = true
	for _, st := range en.stories[1:] {
		part := st.finish(name)
		part.Runs, s.Inputs = nil, append(s.Inputs, part)
	}
	return s
}

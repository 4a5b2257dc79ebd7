package verify

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// matchesTwice is in the error with which the copy of a lookup refuses a duplicate key.
const matchesTwice = "matches twice"

// lookups is what a playback knows of the relations that its contract looks values up in.
type lookups struct {
	// loaded holds each relation as the target has it, by its source and name.
	loaded map[string]target.Input
	// found is what the present run finds in them, and copies what each copy holds, where that is known.
	found, copies reference.Lookups
}

func (p *playback) loadLookups(ctx context.Context) error {
	p.found = p.s.LookupsAt(p.c, p.clock)
	for _, input := range p.s.LookupInputs(p.c, p.clock) {
		if name := input.Source + "." + input.Name; !reflect.DeepEqual(input, p.loaded[name]) {
			if err := p.t.Load(ctx, input); err != nil {
				return fmt.Errorf("loading %s for a lookup: %w", input.Name, err)
			}
			p.loaded[name] = input
		}
	}
	return nil
}

// lookupCopiedTo returns the lookup whose copy a model is, or nil.
func (p *playback) lookupCopiedTo(model string) *contract.Lookup {
	if at := slices.IndexFunc(p.c.Lookups, func(l *contract.Lookup) bool { return l.Relation == model }); at >= 0 {
		return p.c.Lookups[at]
	}
	return nil
}

// followLookups notes the copies that a run has made. The models of one that has changed are out of date.
func (p *playback) followLookups() error {
	for _, l := range p.c.Lookups {
		if !p.written(l.Relation) {
			continue
		}
		copied := p.found[l]
		if !p.built(l.Relation) || p.run.Empty {
			copied = nil
		} else if copied.MatchesTwice() {
			return &Mismatch{Subject: l.Relation, Problem: "did not stop, though a key " + matchesTwice}
		}
		for _, m := range p.c.Models {
			if slices.Contains(p.c.LookupsOf(m), l) && !copied.Equal(p.copies[l]) {
				p.current[m.Name] = false
			}
		}
		p.copies[l] = copied
	}
	return nil
}

// knowsLookupsOf reports whether it is known what the copies hold that a model reads.
func (p *playback) knowsLookupsOf(model string) bool {
	m := p.c.Model(model)
	return m == nil || !slices.ContainsFunc(p.c.LookupsOf(m), func(l *contract.Lookup) bool { return p.copies[l] == nil })
}

// stoppedForDuplicate reports whether a model is the copy of a lookup, and rightly refused it.
func (p *playback) stoppedForDuplicate(model string) bool {
	l := p.lookupCopiedTo(model)
	return l != nil && p.found[l].MatchesTwice() && strings.Contains(p.result.Errors[model], matchesTwice)
}

// stoppedForOverflow reports whether a model or a test failed with an overflow that the rules allow.
func (p *playback) stoppedForOverflow(name string) bool {
	if !strings.Contains(strings.ToLower(p.result.Errors[name]), "overflow") || name == p.name(contract.Intake) {
		return false
	}
	if !p.knowsLookupsOf(name) {
		return true
	}
	rules := p.rules.WithLookups(p.copies)
	// A test reads the source, and a model that is built alone may read what an earlier run stored.
	for _, stored := range append(slices.Clone(p.rebuilds), rules.Rebuild(p.rows, p.clock)) {
		overflows := func(m *contract.Model) bool {
			_, overflowed := stored.WithLookups(p.copies).ModelOrOverflow(m)
			return overflowed != nil
		}
		if rules.MayOverflow(stored.Rows) || slices.ContainsFunc(p.c.Models, overflows) {
			return true
		}
	}
	return false
}

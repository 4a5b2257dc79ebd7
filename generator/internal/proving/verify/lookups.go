package verify

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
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
	// held has the last copy that was written to each table, under whichever contract.
	held map[string]*reference.LookupCopy
	// unsure has those that a run wrote before its hooks failed, which some warehouses then undo.
	unsure map[string]writtenCopy
	// refused holds the copies that the rules have stopped in the present run.
	refused map[string]bool
}

type writtenCopy struct {
	*reference.LookupCopy
	c *contract.Contract
}

func newLookups() lookups {
	return lookups{
		loaded: map[string]target.Input{}, copies: reference.Lookups{},
		held: map[string]*reference.LookupCopy{}, unsure: map[string]writtenCopy{}, refused: map[string]bool{},
	}
}

// isIn reports whether the copy is in its table. This only picks one of two states that the rules allow.
func (w writtenCopy) isIn(ctx context.Context, t target.Target) bool {
	l := new(*w.Lookup)
	names, columns := []string{"_is_expired"}, []target.Column{{Name: "_is_expired", Type: "boolean"}}
	add := func(theirs, own string, t contract.Type) {
		names, columns = append(names, theirs), append(columns, target.Column{Name: own, Type: target.Type(t)})
	}
	for i, match := range l.Match {
		add(match.Column, fmt.Sprint("_match_", i+1), match.Field.Type)
	}
	for _, f := range l.Fields {
		add(f.Origin.Path[0], f.Name, f.Type)
	}
	if l.Valid != nil {
		l.Valid = &contract.Validity{From: l.Valid.From, To: "_valid_to", Type: l.Valid.Type} // the copy has both, whatever the relation has
		add(l.Valid.From, "_valid_from", l.Valid.Type)
		add(l.Valid.To, "_valid_to", l.Valid.Type)
	}
	rows, err := t.Read(ctx, l.Relation, columns)
	raws, expired := make([]rowrules.Raw, len(rows)), 0
	for i, row := range rows {
		raws[i] = rowrules.Raw{}
		for j, name := range names {
			raws[i][name] = row[j]
		}
		if row[0] == true {
			expired++
		}
	}
	return err == nil && expired == w.Expired() && w.Equal(reference.CopyLookup(w.c, l, raws))
}

func (p *playback) loadLookups(ctx context.Context) error {
	for table, written := range p.unsure {
		if written.isIn(ctx, p.t) {
			p.held[table] = written.LookupCopy
		}
	}
	clear(p.unsure)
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
		copied, err := p.nextCopy(l)
		if p.refused[l.Relation] = err != nil; p.written(l.Relation) {
			if err := p.followCopy(l, copied); err != nil {
				return err
			}
		}
		for _, m := range p.c.Models {
			if held := p.held[l.Relation]; held != nil && !p.found[l].DefinedAs(held) && p.built(m.Name) && slices.Contains(p.c.LookupsOf(m), l) {
				return &Mismatch{Subject: m.Name, Problem: "did not stop, though " + l.Relation + " has another definition"}
			}
		}
	}
	return nil
}

// nextCopy returns what the present run should leave in a lookup's copy, or nil if it must stop.
func (p *playback) nextCopy(l *contract.Lookup) (*reference.LookupCopy, error) {
	held := p.held[l.Relation]
	if p.run.Empty && p.found[l].DefinedAs(held) {
		return held, nil
	}
	return p.found[l].Following(held, reference.Run{FullRefresh: p.run.FullRefresh, AllowHistoryLoss: p.run.Vars[scenario.AllowHistoryLoss] == true})
}

func (p *playback) followCopy(l *contract.Lookup, copied *reference.LookupCopy) error {
	switch built := p.built(l.Relation); {
	case built && copied == nil:
		return &Mismatch{Subject: l.Relation, Problem: "did not refuse a run that would lose rows"}
	case built && copied.MatchesTwice():
		return &Mismatch{Subject: l.Relation, Problem: "did not stop, though a key " + matchesTwice}
	case built:
		p.held[l.Relation] = copied
	case copied != nil:
		p.unsure[l.Relation] = writtenCopy{copied, p.c}
	}
	if !p.built(l.Relation) || p.run.Empty {
		copied = nil
	}
	for _, m := range p.c.Models {
		if slices.Contains(p.c.LookupsOf(m), l) && !copied.Equal(p.copies[l]) {
			p.current[m.Name] = false
		}
	}
	p.copies[l] = copied
	return nil
}

// foundAround returns what a run has found in the lookups, if a second one came before it built a model.
func (p *playback) foundAround(model string, first, second reference.Lookups) reference.Lookups {
	found := maps.Clone(first)
	for _, l := range p.c.Lookups {
		if slices.Index(p.models, l.Relation) >= slices.Index(p.models, model) {
			found[l] = second[l]
		}
	}
	return found
}

// knowsLookupsOf reports whether it is known what the copies hold that a model reads.
func (p *playback) knowsLookupsOf(model string) bool {
	m := p.c.Model(model)
	return m == nil || !slices.ContainsFunc(p.c.LookupsOf(m), func(l *contract.Lookup) bool { return p.copies[l] == nil })
}

// stoppedForLookup reports whether a model is the copy of a lookup, and rightly refused it.
func (p *playback) stoppedForLookup(model string) bool {
	l := p.lookupCopiedTo(model)
	if p.refused[model] {
		return strings.Contains(p.result.Errors[model], scenario.AllowHistoryLoss)
	}
	return l != nil && p.found[l].MatchesTwice() && strings.Contains(p.result.Errors[model], matchesTwice)
}

// stoppedForOverflow reports whether a model or a test failed with an overflow that the rules allow.
func (p *playback) stoppedForOverflow(name string) bool {
	if !strings.Contains(strings.ToLower(p.result.Errors[name]), "overflow") {
		return false
	} else if name == p.name(contract.Intake) {
		// Only with no copy does the intake work out the models' conditions.
		return p.c.Source.NoCopy && p.rules.MayOverflow(p.rows)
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

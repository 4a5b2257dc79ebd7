package derive

import (
	"maps"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/rowmaker"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

func (b *builder) lookedUpFields() []*contract.Field {
	return slices.DeleteFunc(b.C.Derived(), func(f *contract.Field) bool { return f.Lookup == nil })
}

// matchedFields returns the source's fields from which the keys of the lookups are worked out.
func (b *builder) matchedFields() []*contract.Field {
	return slices.DeleteFunc(contract.Closure(b.lookedUpFields()...), func(f *contract.Field) bool { return f.IsDerived() || b.IsTime(f) })
}

// withOwnMatch adds a late row whose keys in the lookups no other row has, as far
// as the fields allow, and which a model with a lookup takes.
func (b *builder) withOwnMatch(days int) *rowmaker.Event {
	e := b.late(days)
	if !b.MayHappen(e.Values[b.C.Time.Event]) {
		b.Happened(e, e.Arrival.Add(-2*rowmaker.Day))
	}
	for _, f := range slices.Concat(b.matchedFields(), b.lookedUpFields()) {
		e.Values[f] = b.Fresh(f)
	}
	models := slices.DeleteFunc(slices.Clone(b.C.Models), func(m *contract.Model) bool { return len(b.C.LookupsOf(m)) == 0 })
	if len(models) > 0 {
		b.Meet(e, rowmaker.Pick(b.Rand, models...).Where, false)
	}
	e.MatchChange = &rowmaker.MatchChange{Changes: rowmaker.Values{}}
	return e
}

// sameMatch adds a row that has another's keys in the lookups, at another time.
func (b *builder) sameMatch(e *rowmaker.Event, t time.Time) {
	b.Happened(b.like(e, b.matchedFields()...), t)
}

// lookups changes the rows of the lookups under events that stay as they are. Each
// change has a month of its own, so that a needless recomputation shows.
func (b *builder) lookups() {
	if len(b.C.Lookups) == 0 {
		return
	}
	const month = 32
	renamed, missing, steady := b.withOwnMatch(2), b.withOwnMatch(0), b.withOwnMatch(month)
	// A checksum that forgets which key has which values cannot see two rows swap them.
	left, right := b.withOwnMatch(2*month), b.withOwnMatch(2*month)
	changed := []*rowmaker.Event{renamed, left, right}
	for i, f := range b.lookedUpFields() {
		renamed.MatchChange.Changes[f], left.MatchChange.Changes[f], right.MatchChange.Changes[f] = b.Fresh(f), right.Values[f], left.Values[f]
		cleared := b.withOwnMatch((3 + i) * month)
		cleared.MatchChange.Changes[f], changed = nil, append(changed, cleared)
	}
	if slices.ContainsFunc(b.C.Lookups, func(l *contract.Lookup) bool { return l.Valid != nil }) {
		from := (b.today() - month).Start(b.C.Time.Zone)
		until := (b.today() - month + 1).Start(b.C.Time.Zone)
		if b.MayHappen(b.EventAt(from.Add(-rowmaker.Day))) {
			b.Happened(steady, from).MatchChange.ValidUntil = b.EventAt(until)
			for _, t := range []time.Time{from.Add(-time.Microsecond), until.Add(-time.Microsecond), until} {
				b.sameMatch(steady, t)
			}
			b.sameMatch(renamed, from)
			// Nor can one that forgets when, if two rows of a key and a day swap theirs.
			swapped := b.Happened(b.withOwnMatch(0), (b.today() - 9).Start(b.C.Time.Zone).Add(12*time.Hour))
			b.sameMatch(swapped, (b.today() - 9).Start(b.C.Time.Zone).Add(11*time.Hour))
			swapped.MatchChange.Swaps, changed = true, append(changed, swapped)
		}
	}
	b.several()
	b.run()

	missing.MatchChange.Added = b.runAfter().At
	for _, e := range changed {
		e.MatchChange.Changed = missing.MatchChange.Added
	}
	b.sameMatch(renamed, b.clock)
	renamed.MatchChange.Doubled = b.runAfter().At
	renamed.MatchChange.Repaired = b.run().At
	missing.MatchChange.Deleted = renamed.MatchChange.Repaired
	// Its row is then on the first of the tests' recent days.
	b.wait(b.C.Reconcile.Days)
	b.run()
}

// lookupLoss is what happens to the whole relation of each lookup, at the time of a run.
type lookupLoss struct {
	// The rows are gone from then until refilled, or for good if that is zero.
	at, refilled time.Time
	// Unless it empties, it prunes the rows that end before a date, or with byStart those that start before it.
	empties bool
	before  contract.Day
	byStart bool
	// trims says that a row which goes on past that date comes back as starting on it.
	trims bool
}

// lostLookups prunes the lookups by time under events that need the pruned rows, and then empties all.
func (b *builder) lostLookups() {
	if len(b.C.Lookups) == 0 {
		return
	}
	old := b.withOwnMatch(40)
	if earlier := old.Arrival.Add(-42 * rowmaker.Day); b.MayHappen(b.EventAt(earlier)) {
		b.sameMatch(old, earlier)
	}
	old.MatchChange.ValidUntil = b.EventAt(old.Arrival.Add(-30 * rowmaker.Day))
	b.sameMatch(old, b.clock)
	b.sameMatch(b.withOwnMatch(20), old.Arrival.Add(-21*rowmaker.Day))
	b.several()
	b.runAfter()
	if slices.ContainsFunc(b.C.Lookups, func(l *contract.Lookup) bool { return l.Valid != nil || b.C.TimeMatch(l) >= 0 }) {
		putBack := lookupLoss{at: b.runAfter().At, before: b.today() - 35, byStart: true, trims: true}
		putBack.refilled = b.runAfter().At
		b.lookupLosses = append(b.lookupLosses, putBack, lookupLoss{at: b.runAfter().At, before: b.today() - 1})
		b.runAfter().FullRefresh = true
	}
	emptied := b.runAfter().At
	b.runAfter().Empty = true
	b.lookupLosses = append(b.lookupLosses, lookupLoss{at: emptied, empties: true, refilled: b.runAfter().At})
	if len(b.lookupLosses) > 1 {
		last := b.runAfter()
		last.FullRefresh, last.Vars[scenario.AllowHistoryLoss] = true, true
	}
}

// anyUpheavals prunes or empties the lookups between the runs so far.
func (b *builder) anyUpheavals() {
	for range b.IntN(3) {
		at := 1 + b.IntN(len(b.Runs)-1)
		u := lookupLoss{at: b.Runs[at].At, before: b.Date(b.Runs[at].At) - contract.Day(b.IntN(6)), byStart: b.OneIn(3)}
		if at+1 < len(b.Runs) && b.Runs[at+1].At.After(u.at) && b.OneIn(2) {
			if u.refilled, u.empties = b.Runs[at+1].At, !b.OneIn(3); b.OneIn(3) {
				b.Runs[at].Vars[scenario.AllowHistoryLoss] = true
			}
		}
		b.lookupLosses = append(b.lookupLosses, u)
	}
}

// apply returns the rows of a lookup's relation, with the times at which an upheaval removes them.
func (u lookupLoss) apply(c *contract.Contract, l *contract.Lookup, rows []scenario.Row) (after []scenario.Row) {
	var column string
	if at := c.TimeMatch(l); at >= 0 {
		column = l.Match[at].Column
	} else if l.Valid != nil && u.byStart {
		column = l.Valid.From
	} else if l.Valid != nil {
		column = l.Valid.To
	}
	for _, row := range rows {
		lasts := func(t time.Time) bool { return row.Erased.IsZero() || row.Erased.After(t) }
		moment, isDated := row.Values[column].(time.Time)
		isOld := isDated && moment.Before(u.before.UTC()) || !isDated && column != "" && u.byStart
		if row.Readable.Before(u.at) && lasts(u.at) && (isOld || u.empties) {
			if !u.refilled.IsZero() && lasts(u.refilled) {
				after = append(after, scenario.Row{Values: maps.Clone(row.Values), Readable: u.refilled, Erased: row.Erased})
			}
			if u.trims && l.Valid != nil && row.Erased.IsZero() {
				if end, ends := row.Values[l.Valid.To].(time.Time); !ends && l.Valid.HasTo() || end.After(u.before.UTC()) {
					after = append(after, scenario.Row{Values: maps.Clone(row.Values), Readable: u.at, Erased: u.refilled})
					after[len(after)-1].Values[l.Valid.From] = u.before.UTC()
				}
			}
			row.Erased = u.at
		}
		after = append(after, row)
	}
	return after
}

// anyFates makes some rows of the lookups change between the runs so far.
func (b *builder) anyFates() {
	if len(b.C.Lookups) == 0 || len(b.Runs) < 2 {
		return
	}
	for range b.IntN(4) {
		at, f := 1+b.IntN(len(b.Runs)-1), &rowmaker.MatchChange{Changes: rowmaker.Values{}}
		switch when := b.Runs[at].At; b.IntN(6) {
		case 0:
			f.Added = when
		case 1:
			f.Deleted = when
		case 2:
			f.Doubled, f.Repaired = b.Runs[at-1].At, when
		default:
			field := rowmaker.Pick(b.Rand, b.lookedUpFields()...)
			f.Changed, f.Changes[field] = when, b.AnyValue(field)
		}
		b.earlier().MatchChange = f
	}
	b.anyUpheavals()
}

// lookupTimes returns a time in each state that the lookups go through.
func (b *builder) lookupTimes() []time.Time {
	times := []time.Time{{}}
	for _, rows := range b.Lookups {
		for _, row := range rows {
			times = append(times, row.Readable, row.Erased)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

// inventLookups gives each key of the judged rows a match. Of the events that
// share a key, the first that has a fate decides, or else the first.
func (b *builder) inventLookups(events []*rowmaker.Event, judged map[*rowmaker.Event]*rowrules.Row) {
	hasChange := func(e *rowmaker.Event) bool { return e.MatchChange != nil }
	events = slices.Concat(slices.DeleteFunc(slices.Clone(events), func(e *rowmaker.Event) bool { return !hasChange(e) }), events)
	// A lookup may match on another's field, so that one must have its rows first.
	for _, l := range b.C.LookupsOf(&contract.Model{Kind: contract.Current}) {
		relation := scenario.LookupRelation(l)
		before, rowsOf := b.Lookups[relation], map[string][]scenario.Row{}
		for _, row := range before {
			rowsOf[keyText(l, row.Values)] = append(rowsOf[keyText(l, row.Values)], row)
		}
		var added []scenario.Row
		for _, now := range b.lookupTimes() {
			rules := b.rulesToMatch(l, now)
			for _, e := range events {
				key := keyOf(l, rules, judged[e])
				if text := keyText(l, key); key != nil && rowsOf[text] == nil {
					rowsOf[text] = b.matchesOf(l, key, e, rules.Value(judged[e], b.C.Time.Event))
					added = append(added, rowsOf[text]...)
				}
			}
		}
		if len(added) > 0 {
			added = append(added, ignoredRows(l, added[len(added)-1])...)
		}
		// Rows that were made for another lookup of the same relation lack this one's columns.
		for _, row := range before {
			for _, f := range l.Fields {
				if _, has := row.Values[f.Origin.Path[0]]; !has {
					row.Values[f.Origin.Path[0]] = stored(b.Common(f))
				}
			}
		}
		if b.Lookups[relation] = slices.Concat(before, added); b.firstRunMatchesTwice(l) {
			b.Lookups[relation] = before
		}
	}
	for _, u := range b.lookupLosses {
		for _, l := range b.C.Lookups {
			b.Lookups[scenario.LookupRelation(l)] = u.apply(b.C, l, b.Lookups[scenario.LookupRelation(l)])
		}
	}
}

// rulesToMatch has the other lookups only if this one's match may need them, since copying them all for each is slow.
func (b *builder) rulesToMatch(l *contract.Lookup, now time.Time) *reference.Rules {
	if !slices.ContainsFunc(l.Uses(), (*contract.Field).IsDerived) {
		return b.Rules
	}
	return b.Rules.WithLookups(b.LookupsAt(b.C, now))
}

// withRelationOf returns the contract with only the lookups that read the same relation as this one.
func (b *builder) withRelationOf(l *contract.Lookup) *contract.Contract {
	c, relation := *b.C, scenario.LookupRelation(l)
	c.Lookups = slices.DeleteFunc(slices.Clone(c.Lookups), func(other *contract.Lookup) bool { return scenario.LookupRelation(other) != relation })
	return &c
}

// firstRunMatchesTwice reports whether the rows of one lookup are duplicates to another of the same relation.
func (b *builder) firstRunMatchesTwice(own *contract.Lookup) bool {
	for l, copied := range b.LookupsAt(b.withRelationOf(own), time.Time{}) {
		if l != own && copied.MatchesTwice() {
			return true
		}
	}
	return false
}

// keyOf returns the match columns of the row that a source row needs, or nil if it can match none.
func keyOf(l *contract.Lookup, rules *reference.Rules, row *rowrules.Row) rowrules.Raw {
	if !row.Valid() || row.Delete {
		return nil
	}
	key := rowrules.Raw{}
	for _, match := range l.Match {
		if key[match.Column] = stored(rules.Value(row, match.Field)); key[match.Column] == nil || key[match.Column] == "" {
			return nil
		}
	}
	return key
}

func keyText(l *contract.Lookup, row rowrules.Raw) (text string) {
	for _, match := range l.Match {
		text += typed.Text(row[match.Column]) + "\x00"
	}
	return text
}

// stored returns a value as a table holds it.
func stored(value contract.Value) any {
	if date, ok := value.(contract.Day); ok {
		return date.UTC()
	}
	return value
}

// matchesOf returns the rows of a key over time. Where they have a validity, the
// event is at the very start of one, and the time before it has other values.
func (b *builder) matchesOf(l *contract.Lookup, key rowrules.Raw, e *rowmaker.Event, happened contract.Value) (rows []scenario.Row) {
	f := e.MatchChange
	if f == nil {
		f = &rowmaker.MatchChange{}
	}
	moment := func(event contract.Value) contract.Value {
		if event != nil && l.Valid != nil && l.Valid.Type == contract.Date {
			return b.Rules.DayOf(event)
		}
		return event
	}
	from, until := moment(happened), moment(f.ValidUntil)
	add := func(values rowmaker.Values, from, until contract.Value, readable, erased time.Time) {
		raw := rowrules.Raw{}
		for _, field := range l.Fields {
			raw[field.Origin.Path[0]] = stored(values[field])
		}
		if l.Valid != nil {
			raw[l.Valid.To], raw[l.Valid.From] = stored(until), stored(from)
		}
		maps.Copy(raw, key)
		rows = append(rows, scenario.Row{Values: b.asColumnsOf(l, raw), Readable: readable, Erased: erased})
	}
	before, changed := b.lookedUpValues(), maps.Clone(e.Values)
	maps.Copy(changed, f.Changes)
	if l.Valid != nil && f.Swaps {
		add(before, nil, from, f.Added, f.Changed)
		add(e.Values, nil, from, f.Changed, f.Deleted)
		changed = before
	} else if l.Valid != nil {
		add(before, nil, from, f.Added, f.Deleted)
	}
	if f.Changed.IsZero() {
		add(e.Values, from, until, f.Added, f.Deleted)
	} else {
		add(e.Values, from, until, f.Added, f.Changed)
		add(changed, from, until, f.Changed, f.Deleted)
	}
	if !f.Doubled.IsZero() {
		// The overlap is as short as it can be.
		add(e.Values, from, rowmaker.Step(&contract.Field{}, from, 1, true), f.Doubled, f.Repaired)
	}
	return rows
}

// asColumnsOf gives each value the type of its column, which one declared as two types has only one of.
func (b *builder) asColumnsOf(l *contract.Lookup, raw rowrules.Raw) rowrules.Raw {
	inputs := scenario.LookupInputs(b.withRelationOf(l))
	at := slices.IndexFunc(inputs, func(input target.Input) bool { return scenario.InputName(input) == scenario.LookupRelation(l) })
	for _, column := range inputs[at].Columns {
		if value, given := raw[column.Name]; given {
			raw[column.Name] = scenario.AsColumn(column, value)
		}
	}
	return raw
}

func (b *builder) lookedUpValues() rowmaker.Values {
	values := rowmaker.Values{}
	for _, f := range b.lookedUpFields() {
		if !b.OneIn(8) {
			values[f] = b.Common(f)
		}
	}
	return values
}

// ignoredRows returns copies of a row that are no duplicates: two with a null or an empty text in
// their key, and one whose validity is empty.
func ignoredRows(l *contract.Lookup, row scenario.Row) []scenario.Row {
	keyless := maps.Clone(row.Values)
	column := l.Match[0].Column
	keyless[column] = nil
	if _, isText := row.Values[column].(string); isText {
		keyless[column] = ""
	}
	rows := []scenario.Row{{Values: keyless}, {Values: maps.Clone(keyless)}}
	if l.Valid != nil && l.Valid.HasTo() && row.Values[l.Valid.From] != nil {
		empty := maps.Clone(row.Values)
		inside := row.Values[l.Valid.From].(time.Time).AddDate(0, 0, -1)
		empty[l.Valid.From], empty[l.Valid.To] = inside, inside
		rows = append(rows, scenario.Row{Values: empty})
	}
	return rows
}

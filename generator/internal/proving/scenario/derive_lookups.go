package scenario

import (
	"maps"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

func (st *story) lookedUpFields() []*contract.Field {
	return slices.DeleteFunc(st.c.Derived(), func(f *contract.Field) bool { return f.Lookup == nil })
}

// matchedFields returns the source's fields from which the keys of the lookups are worked out.
func (st *story) matchedFields() []*contract.Field {
	return slices.DeleteFunc(contract.Closure(st.lookedUpFields()...), func(f *contract.Field) bool { return f.IsDerived() || st.isTime(f) })
}

// withOwnMatch adds a late row whose keys in the lookups no other row has, as far
// as the fields allow, and which a model with a lookup takes.
func (st *story) withOwnMatch(days int) *event {
	e := st.late(days)
	if !st.mayHappen(e.values[st.c.Time.Event]) {
		st.happened(e, e.arrival.Add(-2*day))
	}
	for _, f := range slices.Concat(st.matchedFields(), st.lookedUpFields()) {
		e.values[f] = st.fresh(f)
	}
	models := slices.DeleteFunc(slices.Clone(st.c.Models), func(m *contract.Model) bool { return len(st.c.LookupsOf(m)) == 0 })
	if len(models) > 0 {
		st.meet(e, pick(st.Rand, models...).Where, false)
	}
	e.fate = &fate{changes: Values{}}
	return e
}

// sameMatch adds a row that has another's keys in the lookups, at another time.
func (st *story) sameMatch(e *event, t time.Time) {
	st.happened(st.like(e, st.matchedFields()...), t)
}

// lookups changes the rows of the lookups under events that stay as they are. Each
// change has a month of its own, so that a needless recomputation shows.
func (st *story) lookups() {
	if len(st.c.Lookups) == 0 {
		return
	}
	const month = 32
	renamed, missing, steady := st.withOwnMatch(2), st.withOwnMatch(0), st.withOwnMatch(month)
	// A checksum that forgets which key has which values cannot see two rows swap them.
	left, right := st.withOwnMatch(2*month), st.withOwnMatch(2*month)
	changed := []*event{renamed, left, right}
	for i, f := range st.lookedUpFields() {
		renamed.fate.changes[f], left.fate.changes[f], right.fate.changes[f] = st.fresh(f), right.values[f], left.values[f]
		cleared := st.withOwnMatch((3 + i) * month)
		cleared.fate.changes[f], changed = nil, append(changed, cleared)
	}
	if slices.ContainsFunc(st.c.Lookups, func(l *contract.Lookup) bool { return l.Valid != nil }) {
		from := (st.today() - month).Start(st.c.Time.Zone)
		until := (st.today() - month + 1).Start(st.c.Time.Zone)
		if st.mayHappen(st.eventAt(from.Add(-day))) {
			st.happened(steady, from).fate.validUntil = st.eventAt(until)
			for _, t := range []time.Time{from.Add(-time.Microsecond), until.Add(-time.Microsecond), until} {
				st.sameMatch(steady, t)
			}
			st.sameMatch(renamed, from)
		}
	}
	st.several()
	st.run()

	missing.fate.added = st.runAfter().At
	for _, e := range changed {
		e.fate.changed = missing.fate.added
	}
	st.sameMatch(renamed, st.clock)
	renamed.fate.doubled = st.runAfter().At
	renamed.fate.repaired = st.run().At
	missing.fate.deleted = renamed.fate.repaired
}

// upheaval is what happens to the whole relation of each lookup, at the time of a run.
type upheaval struct {
	at time.Time
	// The relation is empty until refilled. If that is zero, it prunes the rows
	// that end before a date, or with byStart those that start before it.
	refilled time.Time
	before   contract.Day
	byStart  bool
}

// lostLookups prunes the lookups by time under events that need the pruned rows, and then empties all.
func (st *story) lostLookups() {
	if len(st.c.Lookups) == 0 {
		return
	}
	old := st.withOwnMatch(40)
	if earlier := old.arrival.Add(-42 * day); st.mayHappen(st.eventAt(earlier)) {
		st.sameMatch(old, earlier)
	}
	st.sameMatch(old, st.clock)
	st.several()
	st.runAfter()
	if slices.ContainsFunc(st.c.Lookups, func(l *contract.Lookup) bool { return l.Valid != nil || st.c.TimeMatch(l) >= 0 }) {
		st.upheavals = append(st.upheavals, upheaval{at: st.runAfter().At, before: st.today() - 1})
		st.runAfter().FullRefresh = true
	}
	emptied := st.runAfter().At
	st.runAfter().Empty = true
	st.upheavals = append(st.upheavals, upheaval{at: emptied, refilled: st.runAfter().At})
	if len(st.upheavals) > 1 {
		last := st.runAfter()
		last.FullRefresh, last.Vars[AllowHistoryLoss] = true, true
	}
}

// anyUpheavals prunes or empties the lookups between the runs so far.
func (st *story) anyUpheavals() {
	for range st.IntN(3) {
		at := 1 + st.IntN(len(st.Runs)-1)
		u := upheaval{at: st.Runs[at].At, before: st.date(st.Runs[at].At) - contract.Day(st.IntN(6)), byStart: st.oneIn(3)}
		if at+1 < len(st.Runs) && st.Runs[at+1].At.After(u.at) && st.oneIn(2) {
			if u.refilled = st.Runs[at+1].At; st.oneIn(3) {
				st.Runs[at].Vars[AllowHistoryLoss] = true
			}
		}
		st.upheavals = append(st.upheavals, u)
	}
}

// befall returns the rows of a lookup's relation, with the times at which an upheaval removes them.
func (u upheaval) befall(c *contract.Contract, l *contract.Lookup, rows []Row) (after []Row) {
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
		if row.Readable.Before(u.at) && lasts(u.at) && (isOld || !u.refilled.IsZero()) {
			if !u.refilled.IsZero() && lasts(u.refilled) {
				after = append(after, Row{Values: maps.Clone(row.Values), Readable: u.refilled, Erased: row.Erased})
			}
			row.Erased = u.at
		}
		after = append(after, row)
	}
	return after
}

// anyFates makes some rows of the lookups change between the runs so far.
func (st *story) anyFates() {
	if len(st.c.Lookups) == 0 || len(st.Runs) < 2 {
		return
	}
	for range st.IntN(4) {
		at, f := 1+st.IntN(len(st.Runs)-1), &fate{changes: Values{}}
		switch when := st.Runs[at].At; st.IntN(6) {
		case 0:
			f.added = when
		case 1:
			f.deleted = when
		case 2:
			f.doubled, f.repaired = st.Runs[at-1].At, when
		default:
			field := pick(st.Rand, st.lookedUpFields()...)
			f.changed, f.changes[field] = when, st.anyValue(field)
		}
		st.earlier().fate = f
	}
	st.anyUpheavals()
}

// lookupTimes returns a time in each state that the lookups go through.
func (st *story) lookupTimes() []time.Time {
	times := []time.Time{{}}
	for _, rows := range st.Lookups {
		for _, row := range rows {
			times = append(times, row.Readable, row.Erased)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return slices.CompactFunc(times, time.Time.Equal)
}

// inventLookups gives each key of the judged rows a match. Of the events that
// share a key, the first that has a fate decides, or else the first.
func (st *story) inventLookups(events []*event, judged map[*event]*reference.Row) {
	hasFate := func(e *event) bool { return e.fate != nil }
	events = slices.Concat(slices.DeleteFunc(slices.Clone(events), func(e *event) bool { return !hasFate(e) }), events)
	// A lookup may match on another's field, so that one must have its rows first.
	for _, l := range st.c.LookupsOf(&contract.Model{Kind: contract.Current}) {
		relation := LookupRelation(l)
		before, rowsOf := st.Lookups[relation], map[string][]Row{}
		for _, row := range before {
			rowsOf[keyText(l, row.Values)] = append(rowsOf[keyText(l, row.Values)], row)
		}
		var added []Row
		for _, now := range st.lookupTimes() {
			rules := st.rules.WithLookups(st.LookupsAt(st.c, now))
			for _, e := range events {
				key := keyOf(l, rules, judged[e])
				if text := keyText(l, key); key != nil && rowsOf[text] == nil {
					rowsOf[text] = st.matchesOf(l, key, e, rules.Value(judged[e], st.c.Time.Event))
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
					row.Values[f.Origin.Path[0]] = stored(st.common(f))
				}
			}
		}
		if st.Lookups[relation] = slices.Concat(before, added); st.firstRunMatchesTwice(l) {
			st.Lookups[relation] = before
		}
	}
	for _, u := range st.upheavals {
		for _, l := range st.c.Lookups {
			st.Lookups[LookupRelation(l)] = u.befall(st.c, l, st.Lookups[LookupRelation(l)])
		}
	}
}

// firstRunMatchesTwice reports whether the rows of one lookup are duplicates to another of the same relation.
func (st *story) firstRunMatchesTwice(own *contract.Lookup) bool {
	for l, copied := range st.LookupsAt(st.c, time.Time{}) {
		if l != own && LookupRelation(l) == LookupRelation(own) && copied.MatchesTwice() {
			return true
		}
	}
	return false
}

// keyOf returns the match columns of the row that a source row needs, or nil if it can match none.
func keyOf(l *contract.Lookup, rules *reference.Rules, row *reference.Row) reference.Raw {
	if !row.Valid() || row.Delete {
		return nil
	}
	key := reference.Raw{}
	for _, match := range l.Match {
		if key[match.Column] = stored(rules.Value(row, match.Field)); key[match.Column] == nil || key[match.Column] == "" {
			return nil
		}
	}
	return key
}

func keyText(l *contract.Lookup, row reference.Raw) (text string) {
	for _, match := range l.Match {
		text += reference.Text(row[match.Column]) + "\x00"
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
func (st *story) matchesOf(l *contract.Lookup, key reference.Raw, e *event, happened contract.Value) (rows []Row) {
	f := e.fate
	if f == nil {
		f = &fate{}
	}
	moment := func(event contract.Value) contract.Value {
		if event != nil && l.Valid != nil && l.Valid.Type == contract.Date {
			return st.dateOf(event)
		}
		return event
	}
	from, until := moment(happened), moment(f.validUntil)
	add := func(values Values, from, until contract.Value, readable, erased time.Time) {
		raw := reference.Raw{}
		for _, field := range l.Fields {
			raw[field.Origin.Path[0]] = stored(values[field])
		}
		if l.Valid != nil {
			raw[l.Valid.From], raw[l.Valid.To] = stored(from), stored(until)
		}
		maps.Copy(raw, key)
		rows = append(rows, Row{Values: st.asColumnsOf(l, raw), Readable: readable, Erased: erased})
	}
	if l.Valid != nil {
		add(st.lookedUpValues(), nil, from, f.added, f.deleted)
	}
	if f.changed.IsZero() {
		add(e.values, from, until, f.added, f.deleted)
	} else {
		changed := maps.Clone(e.values)
		maps.Copy(changed, f.changes)
		add(e.values, from, until, f.added, f.changed)
		add(changed, from, until, f.changed, f.deleted)
	}
	if !f.doubled.IsZero() {
		// The overlap is as short as it can be.
		add(e.values, from, step(&contract.Field{}, from, 1, true), f.doubled, f.repaired)
	}
	return rows
}

// asColumnsOf gives each value the type of its column, which one declared as two types has only one of.
func (st *story) asColumnsOf(l *contract.Lookup, raw reference.Raw) reference.Raw {
	inputs := lookupInputs(st.c)
	at := slices.IndexFunc(inputs, func(input target.Input) bool { return inputName(input) == LookupRelation(l) })
	for _, column := range inputs[at].Columns {
		if value, given := raw[column.Name]; given {
			raw[column.Name] = asColumn(column, value)
		}
	}
	return raw
}

func (st *story) lookedUpValues() Values {
	values := Values{}
	for _, f := range st.lookedUpFields() {
		if !st.oneIn(8) {
			values[f] = st.common(f)
		}
	}
	return values
}

// ignoredRows returns copies of a row that are no duplicates: two with a null in
// their key, and one whose validity is empty.
func ignoredRows(l *contract.Lookup, row Row) []Row {
	keyless := maps.Clone(row.Values)
	keyless[l.Match[0].Column] = nil
	rows := []Row{{Values: keyless}, {Values: maps.Clone(keyless)}}
	if l.Valid != nil && row.Values[l.Valid.From] != nil {
		empty := maps.Clone(row.Values)
		inside := row.Values[l.Valid.From].(time.Time).AddDate(0, 0, -1)
		empty[l.Valid.From], empty[l.Valid.To] = inside, inside
		rows = append(rows, Row{Values: empty})
	}
	return rows
}

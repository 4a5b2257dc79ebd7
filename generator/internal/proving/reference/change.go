package reference

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// This file follows an intake from one version of its contract to the next.

// ChangesMeaning reports whether an intake was built under a contract whose rows
// mean something else, so that only a full refresh may go on from it.
func (r *Rules) ChangesMeaning(in *Intake) bool {
	return in != nil && meaning(in.rules.c) != meaning(r.c)
}

// meaning spells what a row of a contract is: where it comes from, when it
// happened and arrived, and which copy of it wins.
func meaning(c *contract.Contract) string {
	clauses := func(condition ...contract.Clause) (all []string) {
		for _, clause := range condition {
			var values []string
			for _, value := range clause.Values {
				values = append(values, typed.Identity(value))
			}
			if slices.Sort(values); clause.Field != nil {
				values = append(values, clause.Field.Name)
			}
			all = append(all, fmt.Sprint(clause.Not, values))
		}
		slices.Sort(all)
		return all
	}
	source, clocks, where := c.Source, c.Time, clauses(c.Source.Where...)
	if source.PayloadWhere != nil {
		where = append(where, clauses(*source.PayloadWhere)...)
	}
	return fmt.Sprintln(
		[]string{source.Name, source.Table, source.Schema, source.Database, source.Ref, source.Payload}, source.PayloadIsJSON, source.Mutable, where,
		contract.FieldNames(c.Grain.Key), clocks.Event.Name, clocks.Zone,
		clocks.Arrival, clocks.ArrivalEpoch, clocks.ArrivalAsText, clocks.ArrivalIsDate,
		c.Delivery.Keep, c.Delivery.SameDay, contract.FieldNames(c.Delivery.Sequence), clauses(c.Delivery.DeleteWhen...),
		contract.FieldNames(c.Delivery.PreviousKey), clauses(c.Delivery.TruncateWhen...))
}

// predecessor returns the field of the older contract that a field of the newer
// one continues: the one of its name, or else a removed one that had its place.
func predecessor(older, newer *contract.Contract, f *contract.Field) *contract.Field {
	if same := older.Field(f.Name); same != nil {
		return same
	}
	for _, old := range older.Fields {
		if newer.Field(old.Name) == nil && slices.ContainsFunc(f.Origins(), old.Origin.Equal) {
			return old
		}
	}
	return nil
}

// maskedTo returns what stays masked once an intake has come under these rules on a date:
// whatever held a sensitive field and no longer does, unless that field was only unmasked.
func (r *Rules) maskedTo(in *Intake, today contract.Day) map[string]contract.Day {
	masked, older := map[string]contract.Day{}, in.rules.c
	maps.Copy(masked, in.maskedTo)
	for _, secret := range older.Fields {
		now := r.c.Field(secret.Name)
		if !secret.Sensitive || now != nil && !now.Sensitive {
			continue
		}
		if now == nil && older.Source.Payload != "" {
			masked[older.Source.Payload] = today
		}
		for _, holder := range older.Fields {
			same := r.c.Field(holder.Name)
			if slices.Contains(older.SecretsIn(holder), secret) && (same == nil || !slices.Contains(r.c.SecretsIn(same), now)) {
				masked[holder.Name] = today
			}
		}
	}
	return masked
}

// adopt returns an intake with its rows judged under these rules. A row that the
// source still has on an unexpired date is judged as it stands there, and any
// other from what the intake holds of it. It reports whether an expired value does not fit its new type.
func (r *Rules) adopt(in, after *Intake, source []*rowrules.Row, run Run) (_ *Intake, losesValue bool) {
	inSource := map[int]*rowrules.Row{}
	for _, row := range source {
		inSource[row.Number] = row
	}
	adopted, keepsMarkers := *in, run.KeepsMarkers || !after.Redefined
	adopted.rules, adopted.Rows = r, nil
	for _, old := range in.Rows {
		if old.Found {
			if r.keepsVersions() {
				adopted.Rows = append(adopted.Rows, r.ConvertedMarker(in.rules, old))
			}
			continue
		}
		if old.IsPrevious {
			// Its row gives it anew, if that is still there.
			if keepsMarkers && !slices.ContainsFunc(in.Rows, func(row *rowrules.Row) bool { return row.Number == old.Number && !row.IsPrevious }) {
				marker := r.ConvertedMarker(in.rules, old)
				marker.Raw, marker.Number, marker.Found, marker.IsPrevious = old.Raw, old.Number, false, true
				adopted.Rows = append(adopted.Rows, marker)
			}
			continue
		}
		row := inSource[old.Number]
		if row != nil {
			row = r.asOf(in, row)
		}
		// Under another key, the source's row cannot be known for the stored one, which stays as a version.
		isStranger := row != nil && r.keepsVersions() && r.c.Time.ArrivalIsDate && old.Valid() &&
			r.Group(row, r.c.Grain.Key) != r.Group(r.judgeStored(in, after, old, false), r.c.Grain.Key)
		if row == nil || isStranger || !after.isUnexpired(row) {
			row = r.judgeStored(in, after, old, slices.Contains(run.KeptRemoved, old.ArrivalDate))
			losesValue = losesValue || row.LosesValue && !after.isUnexpired(row)
			if row.Previous != nil && !keepsMarkers && after.isUnexpired(row) && slices.ContainsFunc(source, func(other *rowrules.Row) bool {
				return !other.Valid() && other.Arrival.Equal(row.Arrival) && r.Group(other, r.c.Grain.Key) == r.Group(row, r.c.Grain.Key)
			}) {
				row.Previous = nil
			}
		} else if slices.ContainsFunc(in.rules.c.Fields, func(f *contract.Field) bool { return r.c.Field(f.Name) == nil && !f.Sensitive }) {
			after.removed[old.Number] = in.holds(old)
		}
		adopted.Rows = append(adopted.Rows, Input([]*rowrules.Row{row})...)
	}
	return &adopted, losesValue
}

// PartlyHealed returns what else an intake may hold after a catch-up, if its
// source has broken its promise. A catch-up reads only the dates that the change
// can affect, so each date that has drifted is either healed or left as it is.
func (r *Rules) PartlyHealed(in *Intake, source []*rowrules.Row) (others []*Intake) {
	if !in.Redefined {
		return nil
	} else if r.keepsVersions() {
		// After an outage, a run that may lose history reads expired dates too.
		return slices.Concat(r.Rereads(in, source), r.asIfEdited(in, source, in.unexpiredFrom), r.asIfEdited(in, source, min(in.unexpiredFrom, in.reads[len(in.reads)-1].from)))
	}
	source = r.input(in, source)
	drift, all := r.Drift(in, source), []*Intake{in}
	for _, rows := range groups(drift, func(row *rowrules.Row) string { return row.ArrivalDate.String() }) {
		for _, unhealed := range all {
			healed := *unhealed
			healed.Rows = difference(unhealed.Rows, rows)
			all = append(all, &healed)
		}
	}
	return all[1:]
}

// RemovedDates returns the dates that may or may not have the values of a removed field, in case that comes back.
// They have them unless a run has read the date again since, and how far a catch-up reads is its own choice.
func (r *Rules) RemovedDates(in, after *Intake) (dates []contract.Day) {
	if in == nil || !slices.ContainsFunc(r.c.Fields, func(f *contract.Field) bool { return in.rules.c.Field(f.Name) == nil }) {
		return nil
	}
	for _, row := range after.Rows {
		if row.Stored != nil && in.removed[row.Number] != nil && !slices.Contains(dates, row.ArrivalDate) {
			dates = append(dates, row.ArrivalDate)
		}
	}
	return dates
}

// asIfEdited returns an intake that has just the source's rows from a date on, if no arrival has lost one. A catch-up may then
// take a row whose stamp another key has for edited, and keep no version of it. The same rows stand either way.
func (r *Rules) asIfEdited(in *Intake, source []*rowrules.Row, from contract.Day) []*Intake {
	stored, counted := filter(in.Rows, arrivedFrom(from)), filter(in.within(r.input(in, source)), arrivedFrom(from))
	edited := *in
	edited.Rows = slices.Concat(Without(in.Rows, stored), counted)
	if slices.ContainsFunc(Without(stored, counted), func(old *rowrules.Row) bool {
		return !old.Found && !slices.ContainsFunc(counted, func(row *rowrules.Row) bool { return row.Arrival.Equal(old.Arrival) })
	}) || len(Without(stored, counted)) == 0 {
		return nil
	}
	return []*Intake{&edited}
}

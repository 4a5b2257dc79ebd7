package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/grade"
)

// Edit is one difference between two versions of a contract.
type Edit struct {
	Rule *grade.Rule
	// Key is the key that changed, as Keys spells it, and Path is the same with
	// the names of the field, model or measure in it.
	Key, Path string
	Pos       diag.Pos
	Message   string
	// Field is the field of the new version that changed, if any.
	Field *Field
	// In names the fingerprints that the key belongs to.
	In Fingerprints
}

// Successors maps each old field that lives on to its new self.
type Successors map[*Field]*Field

// Name returns what a field of either version is called in the new one.
func (s Successors) Name(f *Field) string {
	if f == nil {
		return ""
	}
	return cmp.Or(s[f], f).Name
}

// Compare grades every difference between two versions of a contract. Today
// decides whether the old version's migration period is still running.
func Compare(before, after *Contract, today Day) ([]Edit, Successors) {
	c := &comparison{today: today, Successors: pairFields(before, after)}
	difference{comparison: c, key: contractKey, before: view{Contract: before}, after: view{Contract: after}}.compareKeys()
	return c.edits, c.Successors
}

// pairFields pairs fields by name. A field whose name is gone lives on in a new
// one that reads its place in the source, now or as renamed_from.
func pairFields(before, after *Contract) Successors {
	successors := Successors{}
	added := slices.DeleteFunc(slices.Clone(after.Fields), func(f *Field) bool { return before.Field(f.Name) != nil })
	for _, old := range before.Fields {
		readsOld := func(f *Field) bool {
			return f.Origin.Equal(old.Origin) || f.RenamedFrom != nil && f.RenamedFrom.Origin.Equal(old.Origin)
		}
		if same := after.Field(old.Name); same != nil {
			successors[old] = same
		} else if i := slices.IndexFunc(added, readsOld); i >= 0 {
			successors[old] = added[i]
			added = slices.Delete(added, i, i+1)
		}
	}
	return successors
}

type comparison struct {
	Successors
	today Day
	edits []Edit
}

// difference is one key in two versions of a contract, which may or may not differ.
type difference struct {
	*comparison
	key           key
	before, after view
	keyPath, path string // as Edit.Key and Edit.Path
}

// grader reports the edits, if any, to a key.
type grader func(difference)

func (d difference) was() any { return d.key.valueIn(d.before) }
func (d difference) is() any  { return d.key.valueIn(d.after) }

func (d difference) child(k key) difference {
	d.before, d.after = d.key.enter(d.before), d.key.enter(d.after)
	d.key, d.keyPath, d.path = k, strings.TrimPrefix(d.keyPath+"."+k.name, "."), strings.TrimPrefix(d.path+"."+k.name, ".")
	return d
}

func (d difference) compareKeys() {
	for _, k := range d.key.keys {
		if child := d.child(k); k.grade != nil {
			k.grade(child)
		} else {
			child.compareKeys()
		}
	}
}

func (d difference) report(rule *grade.Rule, format string, args ...any) {
	// A field that only warns rejects no row and may be null, whatever its rules say.
	warns := func(v view) bool { return v.field != nil && v.field.Warns }
	switch {
	case rule == grade.RequiredFieldAdded && warns(d.after):
		rule = grade.FieldAdded
	case rule.Tightens && warns(d.after), rule == grade.FieldOptional && warns(d.before):
		rule = grade.ChecksChanged
	}
	d.edits = append(d.edits, Edit{
		Rule: rule, Key: d.keyPath, Path: d.path, Pos: d.after.At(d.path),
		Message: fmt.Sprintf(format, args...), Field: d.after.field, In: d.key.in,
	})
}

// differ reports the key under a rule, if its value is not the same.
func (d difference) differ(rule *grade.Rule) {
	switch was, is := d.show(d.was()), d.show(d.is()); {
	case was == is:
	case was == "":
		d.report(rule, "%s is now %s", d.path, is)
	case is == "":
		d.report(rule, "%s is no longer %s", d.path, was)
	default:
		d.report(rule, "%s changes from %s to %s", d.path, was, is)
	}
}

// entry returns the difference in a named entry of this list.
func (d difference) entry(name string, before, after view) difference {
	d.path, d.before, d.after = d.path+"."+name, before, after
	return d
}

// reportEntry reports what became of an entry as a whole, at its name.
func (d difference) reportEntry(rule *grade.Rule, what string) {
	d.child(d.key.keys[0]).report(rule, "%s %s", d.path, what)
}

func gradeFields(d difference) {
	var kept []*Field // new fields, in the order of the old ones
	for _, old := range d.before.Fields {
		f := d.Successors[old]
		if f == nil {
			d.entry(old.Name, d.before, d.after).reportEntry(grade.FieldRemoved, "is removed")
			continue
		}
		kept = append(kept, f)
		entry := d.entry(f.Name, d.before.ofField(old), d.after.ofField(f))
		if old.Name != f.Name {
			entry.reportEntry(grade.ColumnRenamed, "was called "+old.Name)
		}
		entry.compareKeys()
	}
	next, reordered := 0, false
	for _, f := range d.after.Fields {
		switch entry := d.entry(f.Name, d.before, d.after.ofField(f)); {
		case slices.Contains(kept, f):
			if kept[next] != f && !reordered {
				reordered = true
				entry.reportEntry(grade.FieldsReordered, "now comes before "+kept[next].Name)
			}
			next++
		case f.Required:
			entry.reportEntry(grade.RequiredFieldAdded, "is new and required")
		default:
			entry.reportEntry(grade.FieldAdded, "is new")
		}
	}
}

func gradeModels(d difference) {
	name := func(m *Model) string { return m.Name }
	gradeByName(d, d.before.Models, d.after.Models, name, view.ofModel, grade.ModelAdded, grade.ModelRemoved)
}

func gradeMeasures(d difference) {
	name := func(m *Measure) string { return m.Name }
	gradeByName(d, d.before.model.Measures, d.after.model.Measures, name, view.ofMeasure, grade.MeasureAdded, grade.MeasureRemoved)
}

func fieldName(f *Field) string { return f.Name }

func gradeComputed(d difference) {
	gradeByName(d, d.before.Computed, d.after.Computed, fieldName, view.ofField, grade.FieldAdded, grade.FieldRemoved)
}

func gradeLookups(d difference) {
	name := func(l *Lookup) string { return l.Name }
	gradeByName(d, d.before.Lookups, d.after.Lookups, name, view.ofLookup, grade.FieldAdded, grade.FieldRemoved)
}

func gradeLookedUp(d difference) {
	gradeByName(d, d.before.lookup.Fields, d.after.lookup.Fields, fieldName, view.ofField, grade.FieldAdded, grade.FieldRemoved)
}

// gradeInputs leaves the grade to the select, which has to change with its inputs.
func gradeInputs(d difference) {
	name := func(input Input) string { return input.Name }
	gradeByName(d, d.before.model.Inputs, d.after.model.Inputs, name, view.ofInput, grade.SettingChanged, grade.SettingChanged)
}

// gradeByName compares a list whose entries are known by their names alone.
func gradeByName[T any](d difference, before, after []T, name func(T) string, of func(view, T) view, added, removed *grade.Rule) {
	oldNames, newNames := mapped(before, name), mapped(after, name)
	for _, old := range before {
		if i := slices.Index(newNames, name(old)); i >= 0 {
			d.entry(name(old), of(d.before, old), of(d.after, after[i])).compareKeys()
		} else {
			d.entry(name(old), d.before, d.after).reportEntry(removed, "is removed")
		}
	}
	for _, gained := range without(newNames, oldNames) {
		d.entry(gained, d.before, d.after).reportEntry(added, "is new")
	}
}

func gradeRelation(d difference) {
	role := Role(d.key.name)
	d.before.relation, d.after.relation, d.after.role = d.before.Relations[role], d.after.Relations[role], role
	d.compareKeys()
}

func without(texts, others []string) []string {
	excluded := make(map[string]bool, len(others))
	for _, text := range others {
		excluded[text] = true
	}
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return excluded[text] })
}

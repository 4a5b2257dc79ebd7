package contract

import (
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/expression"
)

// Expr is an expression, with the fields that it names.
type Expr struct {
	Text   string
	Tree   *expression.Node
	Zone   *time.Location // of the parts of a time
	Fields []*Field
}

// Lookup is a left join to another relation: a dbt model or seed (Ref), or a
// source that the project declares (Source and Table).
type Lookup struct {
	Name          string
	Ref           string
	Source, Table string
	Match         []Match
	Valid         *Validity
	Optional      bool
	Fields        []*Field
	// Relation names the table into which each run copies it.
	Relation string
}

// Match pairs a field with the other relation's column.
type Match struct {
	Field  *Field
	Column string
}

// Validity names the columns between which a lookup's row holds. From is included, and To is not.
type Validity struct {
	From, To string
	Type     Type   // Timestamp or Date
	At       *Field // what they are compared with: the event, or DayField
}

// HasTo is false where a row holds until the next From of its key. To then names that column too.
func (v *Validity) HasTo() bool { return v.To != v.From }

// DayField stands for a row's day, which expressions and lookups can use like a field.
var DayField = &Field{Name: "_day", Type: Date}

// Alias is what the generated SQL calls the lookup's copy.
func (l *Lookup) Alias() string { return l.Name + lookupSuffix }

// Reads names the other relation: its ref, or else source.table.
func (l *Lookup) Reads() string {
	if l.Ref != "" {
		return l.Ref
	}
	return l.Source + "." + l.Table
}

// TimeMatch returns the index of a lookup's first match on a date or a time that
// comes from the event alone, as _day does, or -1.
func (c *Contract) TimeMatch(l *Lookup) int {
	isOther := func(f *Field) bool { return f != DayField && f != c.Time.Event && f.Expr == nil }
	return slices.IndexFunc(l.Match, func(match Match) bool {
		return (match.Field.Type == Date || match.Field.Type == Timestamp) && !slices.ContainsFunc(Closure(match.Field), isOther)
	})
}

// Uses lists the fields that a row needs to find its match.
func (l *Lookup) Uses() (fields []*Field) {
	for _, match := range l.Match {
		fields = append(fields, match.Field)
	}
	if l.Valid != nil {
		fields = append(fields, l.Valid.At)
	}
	return fields
}

// Key is the path under which the contract declares the field, as Contract.At takes it.
func (f *Field) Key() string {
	switch {
	case f.Expr != nil:
		return "computed." + f.Name
	case f.Lookup != nil:
		return "lookups." + f.Lookup.Name + ".fields." + f.Name
	}
	return "fields." + f.Name
}

// IsDerived reports whether the field is computed or looked up.
func (f *Field) IsDerived() bool { return f.Expr != nil || f.Lookup != nil }

// Uses lists the fields from which a derived field is worked out.
func (f *Field) Uses() []*Field {
	switch {
	case f.Expr != nil:
		return f.Expr.Fields
	case f.Lookup != nil:
		return f.Lookup.Uses()
	}
	return nil
}

// Closure returns the fields with all that they use, each once and after those that it uses.
func Closure(fields ...*Field) (all []*Field) {
	seen := map[*Field]bool{nil: true}
	var visit func(*Field)
	visit = func(f *Field) {
		if !seen[f] {
			seen[f] = true
			for _, used := range f.Uses() {
				visit(used)
			}
			all = append(all, f)
		}
	}
	for _, f := range fields {
		visit(f)
	}
	return all
}

// NeedsLookup reports whether the field is looked up, or computed from one that is.
func (f *Field) NeedsLookup() bool { return len(lookupsIn(f)) > 0 }

func lookupsIn(fields ...*Field) (lookups []*Lookup) {
	for _, f := range Closure(fields...) {
		if f.Lookup != nil && !slices.Contains(lookups, f.Lookup) {
			lookups = append(lookups, f.Lookup)
		}
	}
	return lookups
}

// Fields lists the fields that the condition names.
func (c Condition) Fields() (fields []*Field) {
	for _, clause := range c {
		if clause.Expr != nil {
			fields = append(fields, clause.Expr.Fields...)
		} else if clause.Field != nil {
			fields = append(fields, clause.Field)
		}
	}
	return fields
}

// NeedsLookup reports whether the condition rests on a looked-up field.
func (c Condition) NeedsLookup() bool { return len(lookupsIn(c.Fields()...)) > 0 }

// Derived lists the computed fields, and then the looked-up ones.
func (c *Contract) Derived() []*Field {
	derived := slices.Clone(c.Computed)
	for _, lookup := range c.Lookups {
		derived = append(derived, lookup.Fields...)
	}
	return derived
}

// ShownDerived lists the derived fields that a model of rows shows after its arrival column.
func (c *Contract) ShownDerived(m *Model) []*Field {
	switch {
	case m.Kind == Current && m.From == nil:
		return c.Derived()
	case m.Kind == History:
		return slices.DeleteFunc(c.Derived(), (*Field).NeedsLookup)
	}
	return nil
}

// ShownFields lists all the fields of a current, history or batch model.
func (c *Contract) ShownFields(m *Model) []*Field { return slices.Concat(c.Fields, c.ShownDerived(m)) }

// MeasuredFields lists the fields that the model's measures name.
func (m *Model) MeasuredFields() (fields []*Field) {
	for _, measure := range m.Measures {
		if measure.Field != nil {
			fields = append(fields, measure.Field)
		}
		fields = slices.Concat(fields, measure.Where.Fields(), measure.NegateWhen.Fields())
	}
	return fields
}

// UsedBy lists the fields that a model names, and the derived ones that it shows.
func (c *Contract) UsedBy(m *Model) []*Field {
	return slices.Concat(m.Where.Fields(), m.By, m.MeasuredFields(), c.ShownDerived(m))
}

// LookupsOf lists the lookups that a model depends on, each after those that it uses.
func (c *Contract) LookupsOf(m *Model) []*Lookup { return lookupsIn(c.UsedBy(m)...) }

// CarriedBy lists the fields that a model still has to work with once it has its partials:
// all that its lookups need and give, and the groups and the condition that rest on them.
func (c *Contract) CarriedBy(m *Model) (carried []*Field) {
	var needed []*Field
	if c.SumsPartials(m) {
		needed = slices.Clone(m.By)
	}
	for _, lookup := range c.LookupsOf(m) {
		needed = append(needed, lookup.Fields...)
	}
	_, late := m.Where.Split()
	var visit func(*Field)
	visit = func(f *Field) {
		if f == DayField || slices.Contains(carried, f) {
			return
		}
		if f.NeedsLookup() {
			for _, used := range f.Uses() {
				visit(used)
			}
		}
		carried = append(carried, f)
	}
	for _, f := range append(needed, late.Fields()...) {
		visit(f)
	}
	return carried
}

// Split divides a condition into the clauses that a row meets by itself, and those that need a lookup.
func (c Condition) Split() (own, lookedUp Condition) {
	for _, clause := range c {
		if (Condition{clause}).NeedsLookup() {
			lookedUp = append(lookedUp, clause)
		} else {
			own = append(own, clause)
		}
	}
	return own, lookedUp
}

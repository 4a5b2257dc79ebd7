package contract

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/expression"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// This file reads computed fields and lookups. They may use each other in any order,
// so all are named first, and each is then resolved when something needs it.

const (
	lookupSuffix = "_lookup"
	mostDerived  = 200
)

func (p *parser) derived() {
	computed, lookups := p.items("computed"), p.items("lookups")
	p.unresolved, p.resolving = map[*Field]func(){}, map[*Field]bool{}
	declare := func(n *node) *Field {
		field := &Field{
			Name: p.columnName(n.Get("name")), Unit: p.prose(n.Get("unit")),
			Description: p.prose(n.Get("description")), DBT: p.properties(n.Get("dbt")),
		}
		if p.fields[field.Name] == nil {
			p.fields[field.Name] = field
		}
		return field
	}
	for _, n := range computed {
		field := declare(n)
		p.c.Computed = append(p.c.Computed, field)
		p.unresolved[field] = func() { p.computed(n.Get("expr"), field) }
	}
	for _, n := range lookups {
		lookup := p.lookup(n)
		for _, item := range p.List(n.Get("fields")) {
			field := declare(item)
			field.Type, field.Lookup, field.Origin = word(item.Get("type"), Type("")), lookup, Origin{Path: []string{field.Name}}
			if column := item.Get("column"); column != nil {
				field.Origin.Path[0] = p.sourceText(column)
			}
			p.limits(item, field)
			lookup.Fields = append(lookup.Fields, field)
			p.unresolved[field] = func() { p.match(n.Get("match"), lookup) }
		}
		p.c.Lookups = append(p.c.Lookups, lookup)
	}
	p.fields[DayField.Name] = DayField
	if len(p.c.Derived()) > mostDerived {
		p.Errorf(p.root, "limit", "there are more computed and looked-up fields than the limit of %d", mostDerived)
		return
	}
	for _, field := range p.c.Derived() {
		p.resolve(nil, field)
	}
}

// resolve reads what a derived field is made from, unless that has been done. It
// reports false if the field is among those that are waiting for it.
func (p *parser) resolve(at *node, field *Field) bool {
	if p.resolving[field] {
		p.conflict(at, field.Name+" depends on itself", "work it out from other fields")
		return false
	}
	together := []*Field{field}
	if field.Lookup != nil {
		together = field.Lookup.Fields
	}
	if read := p.unresolved[field]; read != nil {
		for _, f := range together {
			delete(p.unresolved, f)
			p.resolving[f] = true
		}
		read()
		for _, f := range together {
			delete(p.resolving, f)
		}
	}
	return true
}

func (p *parser) computed(n *node, field *Field) {
	if field.Expr = p.rowExpr(n); field.Expr == nil {
		return
	}
	field.Type = Type(field.Expr.Tree.Type)
	for _, used := range field.Expr.Fields {
		if len(used.Per) > 0 {
			p.conflict(n, used.Name+" has per, so a field that is computed from it would count on every row of its group",
				"sum it in a measure of its own, and combine the totals in a measure with expr")
		}
	}
}

func (p *parser) lookup(n *node) *Lookup {
	lookup := &Lookup{Name: p.matching(n.Get("name"), modelNameForm, "start with a to z, and go on with a to z, digits and _")}
	lookup.Relation = p.c.Name + "_" + lookup.Name + lookupSuffix
	p.checkLength(n.Get("name"), lookup.Relation, backupSuffix)
	lookup.Ref, lookup.Source, lookup.Table = p.otherRelation(n)
	if own := p.c.Source; lookup.Ref+lookup.Table != "" && lookup.Ref == own.Ref && lookup.Source == own.Name && lookup.Table == own.Table {
		p.conflict(n.Get("name"), "a contract cannot look its own source up", "to join rows to each other, write a model of kind: sql")
	}
	p.notEmpty(n.Get("fields"), "a lookup needs at least one field")
	p.notEmpty(n.Get("match"), "a lookup needs at least one field to match")
	lookup.Optional = p.Bool(n.Get("optional"))
	valid, event := n.Get("valid"), p.c.Time.Event
	if !valid.Is(yamldoc.Map) || event == nil {
		return lookup
	}
	lookup.Valid = &Validity{From: p.sourceText(valid.Get("from")), To: p.sourceText(valid.Get("to")), Type: word(valid.Get("type"), event.Type)}
	if valid.Get("to") == nil {
		lookup.Valid.To = lookup.Valid.From
	} else if !lookup.Valid.HasTo() {
		p.conflict(valid.Get("to"), "from and to are the same column, so no row would ever hold", "remove to, and a row holds until the next one of its key")
	}
	lookup.Valid.At = either(lookup.Valid.Type == Date, DayField, event)
	if lookup.Valid.Type == Timestamp && event.Type == Date {
		p.conflict(valid.Get("type"), "the event is a date, so it cannot be placed between two timestamps",
			"turn from and to into dates in a view, and look that up")
	}
	return lookup
}

// otherRelation reads the name of a relation that the project has: ref, or source and table.
func (p *parser) otherRelation(n *node) (ref, source, table string) {
	if n.Get("ref") == nil {
		p.Require(n, "source", "table")
	} else {
		p.conflict(n.Key("source"), "source does not go with ref", "name either a source or a model")
		p.conflict(n.Key("table"), "table does not go with ref", "name either a source or a model")
	}
	return p.dbtName(n.Get("ref")), p.dbtName(n.Get("source")), p.dbtName(n.Get("table"))
}

func (p *parser) match(n *node, lookup *Lookup) {
	pair := func(name, column *node) {
		if field := p.fields[name.Text]; field != nil && !p.resolve(name, field) {
			return
		}
		if field := p.fieldOfType(name, "matched", typesBut(JSON, Float)...); field != nil {
			lookup.Match = append(lookup.Match, Match{field, p.sourceText(column)})
		}
	}
	if n.Is(yamldoc.Map) {
		for _, entry := range n.Entries {
			pair(entry.Key, entry.Value)
		}
	} else {
		p.distinct(n, func(item *node) string {
			pair(item, item)
			return item.Text
		})
	}
}

// rowExpr reads an expression over a row's fields. It returns nil after an error.
func (p *parser) rowExpr(n *node) *Expr {
	text, ok := p.Text(n)
	if !ok {
		return nil
	}
	for _, name := range expression.Names(text) {
		if field := p.fields[name]; field != nil && (!p.resolve(n, field) || !slices.Contains(allTypes, field.Type)) {
			return nil
		}
	}
	types := make(map[string]expression.Type, len(p.fields))
	for name, field := range p.fields {
		types[name] = expression.Type(field.Type)
	}
	e := p.expr(n, types)
	if e != nil {
		for _, name := range e.Tree.Names() {
			e.Fields = append(e.Fields, p.fields[name])
		}
	}
	return e
}

// measureExpr reads an expression over the measures that stand before it.
func (p *parser) measureExpr(n *node, earlier []*Measure) *Expr {
	text, ok := p.Text(n)
	if !ok {
		return nil
	}
	types := map[string]expression.Type{}
	for _, measure := range earlier {
		types[measure.Name] = expression.Type(measure.Type())
	}
	for _, name := range expression.Names(text) {
		if t, isMeasure := types[name]; !isMeasure && p.fields[name] != nil {
			p.Errorf(n, "unknown-name", "%s is a field, and a measure's expr can use only the measures before it", diag.Quote(name)).
				Hint = "for a value of each row, add it under computed, and aggregate that with agg and field"
			return nil
		} else if isMeasure && t == "" {
			return nil
		}
	}
	return p.expr(n, types)
}

func (p *parser) expr(n *node, types map[string]expression.Type) *Expr {
	if p.c.Time.Zone == nil {
		return nil
	}
	tree, err := expression.Parse(n.Text, expression.Scope{Types: types, Zone: p.c.Time.Zone})
	if err == nil {
		return &Expr{Text: n.Text, Tree: tree, Zone: p.c.Time.Zone}
	}
	problem := p.Errorf(n, "invalid-expression", "%s", err.Message)
	problem.Hint = err.Hint
	// A folded or escaped scalar does not stand in its line as it is read.
	before := n.Text[:min(err.Offset, len(n.Text))]
	line := []rune(n.Line)
	written := string(line[min(max(n.Pos.Col-1, 0), len(line)):])
	if at := strings.Index(written, n.Text); at >= 0 {
		problem.Pos.Col += utf8.RuneCountInString(written[:at] + before)
	} else {
		problem.Message += fmt.Sprintf(", at character %d of the expression", utf8.RuneCountInString(before)+1)
	}
	return nil
}

// modelCondition reads a condition that may also be an expression, and may use derived fields.
func (p *parser) modelCondition(n *node) Condition {
	if !n.Is(yamldoc.Scalar) {
		return p.condition(n)
	}
	e := p.rowExpr(n)
	if e == nil {
		return nil
	}
	if Type(e.Tree.Type) != Boolean {
		p.Errorf(n, "invalid-expression", "a condition must be true or false, and this is of type %s", e.Tree.Type).
			Hint = "compare it, as in amount > 0, or list values, as in {kind: [a, b]}"
	}
	return Condition{{Expr: e}}
}

// claimDerived adds the names of derived fields to those of a row's columns.
func (p *parser) claimDerived(names nameSet) {
	const hint = "rename it; column says where a looked-up field is read from; names are compared without case"
	for i, item := range p.items("computed") {
		p.claim(names, item.Get("name"), p.c.Computed[i].Name, fmt.Sprintf("the computed field on line %d", item.Pos.Line), hint)
	}
	for i, item := range p.items("lookups") {
		for j, field := range p.List(item.Get("fields")) {
			p.claim(names, field.Get("name"), p.c.Lookups[i].Fields[j].Name, fmt.Sprintf("the looked-up field on line %d", field.Pos.Line), hint)
		}
	}
	for i, item := range p.items("lookups") {
		p.claim(maps.Clone(names), item.Get("name"), p.c.Lookups[i].Alias(), "this lookup's table in the generated SQL", "rename the lookup")
	}
}

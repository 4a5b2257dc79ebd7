package contract

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

const (
	mostModels      = 1000
	mostConfigBytes = 256 << 10
)

// ownedConfig lists the dbt configs on which the promise rests.
var ownedConfig = []string{
	"materialized", "incremental_strategy", "partition_by", "unique_key", "on_schema_change",
	"incremental_predicates", "predicates", "partitions", "require_partition_filter",
	"partition_expiration_days", "event_time", "use_replace_on_for_insert_overwrite", "enabled",
}

var configKeyForm = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

var aggTypes = map[Agg][]Type{
	Count:         allTypes,
	CountDistinct: typesBut(JSON),
	Sum:           {Integer, Decimal},
	Avg:           {Integer, Decimal},
	Min:           typesBut(Boolean, JSON),
	Max:           typesBut(Boolean, JSON),
	First:         typesBut(JSON),
	Last:          typesBut(JSON),
}

func (p *parser) relations(n *node) {
	p.c.Relations = make(map[Role]Relation, len(Roles))
	for _, role := range Roles {
		relation := p.relation(n.Get(string(role)))
		if relation.Name == "" && role != Changes { // checkModelNames names that one
			relation.Name = role.DefaultName(p.c.Name)
			p.checkLength(p.root.Get("name"), relation.Name, backupSuffix)
		}
		p.c.Relations[role] = relation
	}
}

func (p *parser) relation(n *node) Relation {
	relation := Relation{Name: p.modelName(n.Get("name")), Folder: ReadFolder(&p.Reader, n.Get("folder"))}
	for _, entry := range p.Entries(n.Get("config")) {
		name := p.matching(entry.Key, configKeyForm, "write it as config() takes it, such as post_hook, with no + in front")
		if slices.Contains(ownedConfig, name) {
			p.conflict(entry.Key, "tidemark sets "+name+" itself, because exact results depend on it", "remove it")
		}
	}
	relation.Config = p.passedToDBT(n.Get("config"))
	return relation
}

// properties reads a dbt key. Its tags, policy_tags and data_tests are always
// lists, and its meta a map; a key with nothing in it is left out.
func (p *parser) properties(n *node) map[string]any {
	p.Entries(n.Get("meta"))
	for _, test := range p.List(n.Get("data_tests")) {
		if test.Kind != yamldoc.Scalar && test.Kind != yamldoc.Map {
			p.invalid(test, "write it as in dbt's own YAML, such as not_null or {accepted_values: {values: [a]}}", "a test is a name or a map")
		}
	}
	properties := p.passedToDBT(n)
	for name := range properties {
		switch value := n.Get(name); {
		case value.Kind != yamldoc.Scalar && len(value.Items)+len(value.Entries) == 0:
			delete(properties, name)
		case name == "tags", name == "policy_tags":
			var tags []any
			for _, tag := range p.distinct(value, p.sourceText) {
				tags = append(tags, tag)
			}
			properties[name] = tags
		}
	}
	return properties
}

// passedToDBT returns a map that is written out again for dbt. Aliases let a
// small file describe a huge map, so all such maps share one budget.
func (p *parser) passedToDBT(n *node) map[string]any {
	if n == nil {
		return nil
	}
	if p.configBytes += n.Size(); p.configBytes > mostConfigBytes {
		p.Errorf(n, "limit", "the contract's configs are larger than the limit of %d KiB", mostConfigBytes>>10)
	} else if plain, _ := n.Plain().(map[string]any); len(plain) > 0 {
		return plain
	}
	return nil
}

func (p *parser) models(n *node) {
	items := p.List(n)
	for _, item := range items {
		p.c.Models = append(p.c.Models, p.model(item))
	}
	if len(items) > mostModels {
		p.Errorf(n, "limit", "there are more models than the limit of %d", mostModels)
		return
	}
	for i, item := range items {
		if model := p.c.Models[i]; model.Kind == Current {
			model.From = p.modelOfKind(item.Get("from"), Batch)
			if batch := model.From; batch != nil && len(batch.Where) > 0 && Successors(nil).show(batch.Where) != Successors(nil).show(model.Where) {
				p.conflict(item.Get("from"), "the batch "+batch.Name+" has a where that this model does not share",
					"give both the same where, or leave it out of the batch")
			}
		}
	}
	for i, item := range items {
		if model := p.c.Models[i]; model.Kind == Batch {
			p.consumers(item.Get("consumers"), model)
		}
		p.inherit(item.Get("inherit"), p.c.Models[i])
		p.checkDerivedUse(item, p.c.Models[i])
		p.checkModelColumns(item, p.c.Models[i])
	}
}

func (p *parser) model(n *node) *Model {
	model := &Model{
		Relation:    p.relation(n),
		Kind:        word(n.Get("kind"), Kind("")),
		Description: p.prose(n.Get("description")),
		Day:         defaultDayColumn,
		By:          p.groupFields(n.Get("by"), "grouped by"),
		Where:       p.modelCondition(n.Get("where")),
		DBT:         p.properties(n.Get("dbt")),
	}
	if day := n.Get("day"); day != nil {
		model.Day = p.modelName(day)
	}
	if lookback := n.Get("lookback"); lookback != nil {
		model.Lookback = new(p.days(lookback, 0))
		if at := slices.IndexFunc(p.c.Fields, func(f *Field) bool { return len(f.Per) > 0 }); at >= 0 {
			p.conflict(n.Key("lookback"), "no day can be deferred, because "+p.c.Fields[at].Name+" has per",
				"its amount can move between days, and would count twice or not at all while one waits; remove lookback")
		}
	}
	for _, item := range p.List(n.Get("measures")) {
		model.Measures = append(model.Measures, p.measure(item, model.Measures))
	}
	p.modelOptions(n, model)
	if model.HasMeasures() {
		p.Require(n, "measures")
		p.notEmpty(n.Get("measures"), "the model needs at least one measure")
		if first := p.List(n.Get("measures")); len(first) > 0 {
			p.conflict(first[0].Key("expr"), "the first measure cannot have expr", "expr combines the measures before it, so start with one that has agg")
		}
	}
	if slices.Contains(model.By, DayField) {
		p.conflict(n.Get("by"), "a model is grouped by its day already", "remove _day")
	}
	for _, k := range modelsKey.keys {
		if k.kinds != nil && slices.Contains(allKinds, model.Kind) && !slices.Contains(k.kinds, model.Kind) {
			p.conflict(n.Key(k.name), fmt.Sprintf("a %s model cannot have %s", model.Kind, k.name), k.instead)
		}
	}
	return model
}

func (p *parser) measure(n *node, earlier []*Measure) *Measure {
	measure := &Measure{
		Name:        p.columnName(n.Get("name")),
		Description: p.prose(n.Get("description")),
		Agg:         word(n.Get("agg"), Agg("")),
		Where:       p.modelCondition(n.Get("where")),
		NegateWhen:  p.modelCondition(n.Get("negate_when")),
		DBT:         p.properties(n.Get("dbt")),
	}
	if expr := n.Get("expr"); expr != nil {
		for _, name := range []string{"agg", "field", "where", "negate_when"} {
			p.conflict(n.Key(name), name+" does not go with expr", "expr combines the measures before it; to aggregate a value of each row, add it under computed")
		}
		measure.Expr = p.measureExpr(expr, earlier)
		return measure
	}
	p.Require(n, "agg")
	types, known := aggTypes[measure.Agg]
	if !known {
		return measure
	}
	measure.Field = p.fieldOfType(n.Get("field"), "used in "+string(measure.Agg), types...)
	if measure.Agg != Count {
		p.Require(n, "field")
	}
	p.notEmpty(n.Get("negate_when"), "negate_when needs at least one field")
	if measure.Agg != Count && measure.Agg != Sum {
		p.conflict(n.Key("negate_when"), "negate_when does not go with "+string(measure.Agg), "only a count or a sum can subtract a row; where leaves rows out")
	}
	return measure
}

func (p *parser) modelOfKind(n *node, kind Kind) *Model {
	name, ok := p.Text(n)
	if !ok {
		return nil
	}
	if model := p.c.Model(name); model != nil && model.Kind == kind {
		return model
	}
	p.Errorf(n, "unknown-name", "the contract has no %s model %s", kind, diag.Quote(name)).
		Hint = p.Suggest(name, mapped(p.c.ModelsOfKind(kind), func(m *Model) string { return m.Name }))
	return nil
}

func (p *parser) consumers(n *node, batch *Model) {
	batch.Consumers = p.distinct(n, func(item *node) string {
		name := p.dbtName(item)
		switch model := p.c.Model(name); {
		case model != nil && model.HasMeasures():
			p.conflict(item, fmt.Sprintf("the %s model %s cannot consume a batch", model.Kind, name), readTwice+"; take it out of consumers, and it reads the accepted rows")
		case model != nil && model.From != batch, slices.ContainsFunc(Roles, func(r Role) bool { return p.c.Relations[r].Name == name }):
			p.conflict(item, name+" does not read this batch, so the batch would wait for ever",
				"a generated consumer is a current model with from: "+batch.Name)
		}
		return name
	})
	for _, model := range p.c.Models {
		if model.From == batch && !slices.Contains(batch.Consumers, model.Name) {
			batch.Consumers = append(batch.Consumers, model.Name)
		}
	}
}

func (p *parser) checkModelColumns(n *node, model *Model) {
	const hint = "rename the measure, or set the model's day; names are compared without case"
	names := nameSet{}
	fields := model.By
	if model.Kind == Current || model.Kind == Batch || model.Kind == History {
		fields = p.c.ShownFields(model)
		p.claim(names, nil, p.c.Time.Arrival, "the arrival column", "")
	}
	for _, field := range fields {
		names[fold(field.Name)] = "a field"
	}
	if model.Kind == History {
		for _, name := range HistoryColumns {
			p.claim(names, n.Get("kind"), name, "a column of every history", "rename the field, and keep its place in the source with column or path")
		}
	}
	// The steps to the totals hold the looked-up fields beside the measures.
	if p.c.SumsPartials(model) && len(p.c.LookupsOf(model)) > 0 {
		for _, field := range p.c.CarriedBy(model) {
			names[fold(field.Name)] = "a field that the model's lookup needs"
		}
	}
	day := n.Get("day")
	if day == nil {
		day = n
	}
	p.claim(names, day, model.Day, "the model's day column", hint)
	for i, item := range p.List(n.Get("measures")) {
		p.claim(names, item.Get("name"), model.Measures[i].Name, fmt.Sprintf("the measure on line %d", item.Pos.Line), hint)
	}
}

func (p *parser) reconcile(n *node) {
	reconcile := Reconcile{Days: defaultReconcileDays, Severity: word(n.Get("severity"), "warn")}
	if days := n.Get("days"); days != nil {
		reconcile.Days = p.countOfDays(days, 1)
	}
	if against := n.Get("against"); against.Is(yamldoc.Map) {
		reconcile.Against = p.against(against)
	}
	p.c.Reconcile = reconcile
}

func (p *parser) against(n *node) *Against {
	against := &Against{Model: p.modelOfKind(n.Get("model"), Daily), Day: p.sourceText(n.Get("day"))}
	against.Ref, against.Source, against.Table = p.otherRelation(n)
	for _, lookup := range p.c.Lookups {
		if lookup.Ref == against.Ref && lookup.Source == against.Source && lookup.Table == against.Table {
			p.conflict(n, "reconcile.against names the relation of the lookup "+lookup.Name, "compare with totals from another system")
		}
	}
	if against.Tolerance, against.Relative = p.amount(n.Get("tolerance")); against.Relative {
		against.Tolerance = p.share(n.Get("tolerance"))
	}
	if daily := p.c.ModelsOfKind(Daily); n.Get("model") == nil && len(daily) == 1 {
		against.Model = daily[0]
	} else {
		p.Require(n, "model")
	}
	if against.Model == nil {
		return against
	}
	if against.Model.Period != ByDay || against.Model.AsOf != nil {
		p.conflict(cmp.Or(n.Get("model"), n), against.Model.Name+" has a period or as_of, and only days as they stand can be compared",
			"add a daily model with the same measures, and name it under model")
	}
	if against.Day == "" {
		against.Day = against.Model.Day
	}
	measures := n.Get("measures")
	p.notEmpty(measures, "name at least one measure to compare")
	if measures.Is(yamldoc.Map) {
		for _, entry := range measures.Entries {
			p.compare(against, entry.Key, entry.Value)
		}
		return against
	}
	p.distinct(measures, func(item *node) string { return p.compare(against, item, item) })
	return against
}

// compare pairs a measure with the other relation's column, and returns its name.
func (p *parser) compare(against *Against, measure, column *node) string {
	name, measures := p.String(measure), against.Model.Measures
	switch i := slices.IndexFunc(measures, func(m *Measure) bool { return m.Name == name }); {
	case i < 0:
		p.Errorf(measure, "unknown-name", "%s has no measure %s", against.Model.Name, diag.Quote(name)).
			Hint = p.Suggest(name, mapped(measures, func(m *Measure) string { return m.Name }))
	case measures[i].Agg != Count && measures[i].Agg != Sum:
		p.conflict(measure, name+" is not a count or a sum", "only those add up to a total for the day; add a count or a sum to the model, and compare that")
	default:
		against.Measures = append(against.Measures, AgainstMeasure{measures[i], p.sourceText(column)})
	}
	return name
}

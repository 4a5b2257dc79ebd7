package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

const header = "# A draft. Check each line marked GUESS, and then delete its comment.\n\n"

const footer = `
# A field can also have: required, min, max, values, pattern, unit, sensitive.
# More that a contract can say:
#
# owners: {producer: app-team, consumer: data-platform}
# on_violation: {hold_above: 1%} # stop publishing when more of a day's rows are broken
`

// composer turns a table into a draft.
type composer struct {
	*Draft
	table   *Table
	choices Choices
	columns []*Column // those that become fields
	keys    []*Column
	event   *Column
}

// Compose drafts a contract for a table, to be added to a project.
func Compose(p *project.Project, table *Table, choices Choices) (*Result, error) {
	c := &composer{Draft: New(p.Defaults), table: table, choices: choices}
	c.Header, c.Footer = header, footer
	name := cmp.Or(choices.Name, ContractName(cmp.Or(choices.Table, choices.Ref, table.Name), "events"))
	if !IsContractName(name) {
		return nil, diag.List{diag.Errorf(diag.Pos{}, "invalid-name", "%s cannot be used as a name", diag.Quote(name)).
			WithHint("use a to z, digits and _, as in " + ContractName(name, "events"))}
	}
	c.Set("name", Text(name))
	c.Set("version", c.Explain(Word("1"), "raise it with each breaking change"))
	c.Set("description", Optional(table.Description))
	c.source(name)
	c.clocks()
	if err := c.roles(); err != nil {
		return nil, err
	}
	if !c.Has("delivery.keep") {
		c.Set("delivery.keep", c.Explain(Text("first"), "of the copies of a key; use latest if a later one is a correction"))
	}
	c.fields()
	c.Set("models", List(c.daily(freeName(p, name+"_daily"))))
	c.AvoidClashes(p)
	return c.Finish(p.Settings.ContractsDir, table.Origin)
}

func (c *composer) source(name string) {
	switch {
	case c.choices.Ref != "":
		c.Set("source.ref", Text(c.choices.Ref))
	case c.choices.Source != "":
		c.Set("source", Map(Pair{"name", Text(c.choices.Source)}, Pair{"table", Text(c.choices.Table)}))
	default:
		if !c.Has("source.name") {
			c.Set("source.name", c.Guess(Text("raw"), "the dbt source, which is also its schema unless you add one"))
		}
		c.Set("source.table", c.Guess(Text(name), "the table that the rows are loaded into"))
	}
	if c.table.Payload == "" {
		return
	}
	if payload := Text(c.table.Payload); c.choices.Payload == "" {
		c.Set("source.payload", c.Guess(payload, "this column holds each event as JSON"))
	} else {
		c.Set("source.payload", payload)
	}
	if c.table.PayloadIsJSON {
		c.Set("source.payload_type", c.Guess(Text("json"), "remove it if the column's type is text"))
	}
}

// clocks settles the arrival column, and with it which columns are fields.
func (c *composer) clocks() {
	c.choices.Arrival = cmp.Or(c.choices.Arrival, c.table.Arrival)
	if shared := c.Defaults.Get("time", "arrival"); c.choices.Arrival == "" && (shared == nil || Find(c.table.Columns, shared.Text) == nil) {
		others := slices.DeleteFunc(slices.Clone(c.table.Columns), func(column *Column) bool { return column.Name == FieldName(c.choices.Event) })
		if found := LikelyArrival(others); found != nil {
			c.Set("time.arrival", c.Guess(Text(found.Path[0]), "it must say when a row was loaded, not when it was sent"))
		}
	}
	c.SetClocks(c.choices)
	arrival := c.Value("time.arrival")
	for _, column := range c.table.Columns {
		isArrival := !column.InPayload && len(column.Path) == 1 && strings.EqualFold(column.Path[0], arrival)
		// Beside a payload, the other columns are the carrier's and not the event's.
		isCarrier := c.table.Payload != "" && !column.InPayload && !slices.Contains(c.choices.Key, column.Name) && c.choices.Event != column.Name
		if !isArrival && !isCarrier {
			c.columns = append(c.columns, column)
		}
	}
	NameApart(c.columns, arrival, c.table.Payload)
}

func (c *composer) roles() error {
	origin := c.table.Origin
	for _, name := range c.choices.Key {
		key, err := c.chosen("--key", name, contract.String)
		if err != nil {
			return err
		}
		c.keys = append(c.keys, key)
	}
	why := ""
	if c.keys == nil {
		key := likelyKey(c.columns)
		if key == nil {
			return diag.List{diag.Errorf(origin, "cannot-draft", "no column looks like a key").WithHint("name the fields that identify a row with --key")}
		}
		c.keys, why = []*Column{key}, "rows with the same key are copies, and only one counts"
		if key.Rows > 0 {
			why += fmt.Sprintf(" (%d of %d are distinct)", key.Distinct, key.Rows)
		}
	}
	var names []string
	for _, key := range c.keys {
		names = append(names, key.Name)
	}
	c.Set("grain.key", c.Guess(Texts(names), why))

	if c.choices.Event != "" {
		var err error
		if c.event, err = c.chosen("--event", c.choices.Event, contract.Timestamp); err != nil {
			return err
		}
		if c.event.Type != contract.Timestamp && c.event.Type != contract.Date {
			c.event.Type, c.event.Doubt = contract.Timestamp, "the event must be a timestamp or a date, but this does not look like one"
		}
		c.Set("time.event", Text(c.event.Name))
		return nil
	}
	if c.event = LikelyEvent(c.columns); c.event == nil {
		return diag.List{diag.Errorf(origin, "cannot-draft", "no column holds the time of an event").
			WithHint("times are read as 2026-05-01T10:00:00+09:00, 2026-05-01 10:00:00, 2026-05-01 or an epoch, and never with slashes; or name the column with --event")}
	}
	c.Set("time.event", c.Guess(Text(c.event.Name), "when it happened; it gives a row its day"))
	return nil
}

// chosen finds the column that a flag names. Among made-up columns, the name
// takes the place of one.
func (c *composer) chosen(flag, name string, t contract.Type) (*Column, error) {
	if c.table.Placeholder && Find(c.columns, name) == nil {
		replaced := map[contract.Type]string{contract.String: "event_id", contract.Timestamp: "event_time"}[t]
		c.columns = slices.DeleteFunc(c.columns, func(column *Column) bool { return column.Name == replaced && !slices.Contains(c.keys, column) })
		c.columns = slices.Insert(c.columns, len(c.keys), &Column{Name: name, Path: []string{name}, Type: t, InPayload: c.table.Payload != ""})
	}
	return Chosen(c.columns, flag, name, c.table.Origin)
}

func (c *composer) fields() {
	var fields []*Node
	for _, column := range c.columns {
		field := Map(Pair{"name", Text(column.Name)}, Pair{"type", Text(string(column.Type))}, Pair{"values", Texts(column.Values)},
			Pair{"description", Optional(column.Description)}, column.Place(c.table.Payload != ""), Pair{"epoch", Optional(column.Epoch)})
		doubts := []string{column.Doubt}
		hasRole := column == c.event || slices.Contains(c.keys, column)
		if column.Required && !hasRole {
			field = With(field, Word("true"), "required")
		}
		if column.AsText {
			field = With(field, Text("text"), "stored_as")
		}
		if column.Local {
			field = With(field, Text(c.Value("time.zone")), "zone")
			doubts = append(doubts, "its times have no offset, so check the zone")
		}
		if !hasRole && secretName.MatchString(column.Name) {
			field = With(field, Word("true"), "sensitive")
			doubts = append(doubts, "sensitive, by its name")
		}
		fields = append(fields, c.Guess(field, strings.Join(slices.DeleteFunc(doubts, func(doubt string) bool { return doubt == "" }), "; ")))
	}
	why := ""
	switch {
	case c.table.Placeholder:
		why = "these are placeholders; list the source's own columns"
	case c.columns[0].Rows > 0:
		why = "the types are those of the sample, and must be the source's"
	}
	c.Set("fields", c.Guess(List(fields...), why))
}

func (c *composer) daily(name string) *Node {
	measures := []*Node{Map(Pair{"name", Text("row_count")}, Pair{"agg", Text("count")})}
	for _, column := range c.columns {
		isExact := column.Type == contract.Integer || column.Type == contract.Decimal
		if isExact && amountName.MatchString(column.Name) && !codeName.MatchString(column.Name) && !secretName.MatchString(column.Name) {
			sum := Map(Pair{"name", Text(column.Name)}, Pair{"agg", Text("sum")}, Pair{"field", Text(column.Name)})
			measures = append(measures, c.Guess(sum, "adds every row; see negate_when for refunds"))
		}
	}
	return Map(Pair{"name", Text(name)}, Pair{"kind", c.Explain(Text("daily"), "a row for each day; add by: [field] to split it")}, Pair{"measures", List(measures...)})
}

// AvoidClashes renames the relations whose usual names the project has taken.
func (d *Draft) AvoidClashes(p *project.Project) {
	for _, role := range contract.Roles {
		usual, key := role.DefaultName(d.Root.Get("name").Text), "relations."+string(role)+".name"
		if free := freeName(p, usual); free != usual && !d.Has(key) {
			d.Set(key, d.Explain(Text(free), "the project has a "+usual+" of its own"))
		}
	}
}

func freeName(p *project.Project, name string) string {
	for base, n := name, 2; p.Own[name] != ""; n++ {
		name = fmt.Sprintf("%s_v%d", base, n)
	}
	return name
}

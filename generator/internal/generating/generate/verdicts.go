package generate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// This file plans the intake's steps that compare rows with each other:
// deduplication, the grain, and which row owns a `per` amount.

func sortKey(f *contract.Field, descending bool) string {
	key := column(f.Name)
	if sqlType(f.Type) == "string" {
		key = call("sortable", key.Arg())
	}
	if descending {
		return key.SQL() + " desc nulls last"
	}
	return key.SQL() + " asc nulls first"
}

// fieldOrder breaks ties. JSON comes last, since warehouses spell it differently.
func (p *plan) fieldOrder(descending bool, except ...*contract.Field) []string {
	var keys, jsonKeys []string
	for _, f := range p.Fields {
		switch {
		case slices.Contains(except, f):
		case f.Type == contract.JSON:
			jsonKeys = append(jsonKeys, sortKey(f, descending))
		default:
			keys = append(keys, sortKey(f, descending))
		}
	}
	return append(keys, jsonKeys...)
}

func (p *plan) arrivalOrder() []string {
	return append([]string{"_arrived_at asc"}, p.fieldOrder(false)...)
}

// bestFirst orders the copies of a key so that the one to keep is first.
func (p *plan) bestFirst() []string {
	latest := p.Delivery.Keep == contract.KeepLatest
	var order []string
	for _, f := range p.Delivery.Sequence {
		order = append(order, sortKey(f, latest))
	}
	if latest {
		order = append(order, "_arrived_at desc")
	} else {
		order = append(order, "_arrived_at asc")
	}
	if p.Source.Mutable {
		order = append(order, whenElse("0", "1", isValid)+" asc")
	}
	return append(order, p.fieldOrder(latest, slices.Concat(p.Grain.Key, p.Delivery.Sequence)...)...)
}

// The checksum makes the same one of two equal rows win on every run.
func (p *plan) ArrivalOrder() []string { return append(p.arrivalOrder(), "_checksum asc") }

func (p *plan) BestFirst() []string { return append(p.bestFirst(), "_checksum asc") }

func present(fields []*contract.Field) []string {
	return mapped(columnsOf(fields), func(name string) string { return name + " is not null" })
}

// groupPartition partitions a window by a group. Rows that take no part are
// spread by their checksums, so that a flood of them cannot overload one worker.
func groupPartition(group []*contract.Field, takesPart ...string) []string {
	return append(columnsOf(group), whenElse("-1", "_checksum", takesPart...))
}

func (p *plan) CopyPartition() []string {
	if p.Source.Mutable {
		return groupPartition(p.Grain.Key, present(p.Grain.Key)...)
	}
	return groupPartition(p.Grain.Key, isValid)
}

// inGroup tests that a row with this verdict has a place in a group.
func (p *plan) inGroup(verdict string, group []*contract.Field) []string {
	tests := []string{verdict}
	if len(p.Delivery.DeleteWhen) > 0 {
		tests = append(tests, "not _is_delete")
	}
	return append(tests, present(group)...)
}

func (p *plan) GrainPartition() []string {
	return groupPartition(p.Grain.Unique, p.inGroup("_is_accepted", p.Grain.Unique)...)
}

// lookup finds, for each row, a column of the row before it in its group:
// among the rows being read, or else among the stored ones.
type lookup struct {
	Name, Comment, From string
	Column, Among       string
	Reach               string // the arguments of tidemark_dates_before
	Group, Partition    []string
}

func (l lookup) GroupBy() string { return positions(len(l.Group)) }

func (l lookup) Join() string { return joinOn(l.From, "stored_"+l.Name, l.Group) }

func (p *plan) CopyLookup() lookup {
	l := lookup{
		Name: "copy", Comment: "When the previous valid copy of each row's key arrived.", From: "judged_rows",
		Column: "_arrived_at", Among: isValid, Reach: "read", Group: p.KeyColumns(), Partition: p.CopyPartition(),
	}
	if within := p.Delivery.RedeliveryWithin; within > 0 {
		l.Reach = fmt.Sprint("read, days=", datesSpanned(within, p.Time.Zone))
	}
	return l
}

func (p *plan) GroupLookups() []lookup {
	var lookups []lookup
	from := "deduplicated_rows"
	add := func(name, comment, reach string, group []*contract.Field) {
		lookups = append(lookups, lookup{
			Name: name, Comment: comment, From: from, Column: "_arrival_date", Among: "_is_accepted", Reach: reach,
			Group: columnsOf(group), Partition: groupPartition(group, p.inGroup("_is_accepted", group)...),
		})
		from = "compared_" + name
	}
	if len(p.Grain.Unique) > 0 {
		add("grain", "When the same values of grain.unique last arrived.", fmt.Sprint("read, days=", p.Reconcile.Days), p.Grain.Unique)
	}
	for _, o := range p.Owners() {
		add(o.Name, "When the previous accepted row of each row's `per` group arrived.", "read", o.group)
	}
	return lookups
}

// owner is a group of rows that share an amount.
type owner struct {
	Name      string
	Partition []string
	group     []*contract.Field
}

// Owners lists each distinct `per` group once.
func (p *plan) Owners() []owner {
	var owners []owner
	for _, f := range p.perFields() {
		if ownerIndex(owners, f) < 0 {
			owners = append(owners, owner{
				Name:      "group_" + strconv.Itoa(len(owners)+1),
				Partition: groupPartition(f.Per, p.inGroup(isValid, f.Per)...),
				group:     f.Per,
			})
		}
	}
	return owners
}

func ownerIndex(owners []owner, f field) int {
	return slices.IndexFunc(owners, func(o owner) bool { return slices.Equal(o.group, f.Per) })
}

// verdict is a column of the intake that depends on other rows.
type verdict struct {
	name, sqlType string
	value         string // empty if a template computes it
}

// ownsColumn is true on the row that owns the amount. Where rows are replaced
// it is instead the date from which the row does, so that a hold can look back.
func (p *plan) ownsColumn(f field) string {
	if p.Replaceable {
		return f.step("owner_from").SQL()
	}
	return f.step("owns").SQL()
}

func (p *plan) flags() []verdict {
	var flags []verdict
	if len(p.Grain.Unique) > 0 {
		isNear := fmt.Sprintf("%s\n- %s <= %d",
			call("day_number", "'_arrival_date'").SQL(), call("day_number", "'_previous_grain'").SQL(), p.Reconcile.Days)
		tests := append(p.inGroup("_is_accepted", p.Grain.Unique), "_previous_grain is not null", isNear)
		flags = append(flags, verdict{"_breaks_grain", "boolean", bracketed(allOf(tests...))})
	}
	owners := p.Owners()
	for _, f := range p.perFields() {
		name := owners[ownerIndex(owners, f)].Name
		if p.Replaceable {
			from := "greatest(_first_" + name + "_from, _arrival_date)"
			flags = append(flags, verdict{p.ownsColumn(f), "date", whenElse(from, "_arrival_date", p.inGroup(isValid, f.Per)...)})
		} else {
			follows := allOf(append(present(f.Per), "_previous_"+name+" is not null")...)
			flags = append(flags, verdict{p.ownsColumn(f), "boolean", allOf("_is_accepted", "not "+bracketed(follows))})
		}
	}
	return flags
}

func (p *plan) FlagItems() []string {
	return mapped(p.flags(), func(v verdict) string { return as(v.value, v.name) })
}

func (p *plan) BeforeFlags() string {
	if p.Replaceable {
		return "grouped_rows"
	}
	lookups := p.GroupLookups()
	return "compared_" + lookups[len(lookups)-1].Name
}

func (p *plan) LastVerdictStep() string {
	if len(p.flags()) > 0 {
		return "flagged_rows"
	}
	return "deduplicated_rows"
}

// changeable are the verdicts that decide whether a stored date is rewritten.
func (p *plan) changeable() []verdict {
	return append([]verdict{{name: "_replaced_at", sqlType: "timestamp"}, {name: "_has_versions", sqlType: "boolean"}}, p.flags()...)
}

func (p *plan) NoStoredVerdicts() []string {
	return mapped(p.changeable(), func(v verdict) string { return as(cast(plain("null"), v.sqlType).SQL(), "_stored"+v.name) })
}

func (p *plan) StoredVerdicts() []string {
	return mapped(p.changeable(), func(v verdict) string { return as(v.name, "_stored"+v.name) })
}

func (p *plan) Changed() string {
	tests := []string{"_is_new"}
	for _, v := range p.changeable() {
		tests = append(tests, v.name+" is distinct from _stored"+v.name)
	}
	if p.OnViolation.KeepFor > 0 {
		tests = append(tests, "("+isQuarantined+" and {{ read.expiring }})")
	}
	return strings.Join(tests, "\nor ")
}

// intakeItems selects every column of the intake, with raw values as asked.
func (p *plan) intakeItems(raw func(name string) string) []string {
	items := mapped(p.judged(), func(c judged) string {
		if c.isRaw {
			return as(raw(c.name), c.name)
		}
		return c.name
	})
	items = append(items, "_is_accepted", "_is_duplicate")
	if p.Replaceable {
		items = append(items, "_replaced_at", "_replaced_on", "_has_versions")
	}
	return append(items, mapped(p.flags(), func(v verdict) string { return v.name })...)
}

func (p *plan) WrittenItems() []string {
	return p.intakeItems(func(name string) string {
		if p.OnViolation.KeepFor > 0 {
			return when(name, "_arrival_date >= {{ read.raw_from }}")
		}
		return name
	})
}

func (p *plan) ExpiredItems() []string {
	return p.intakeItems(func(string) string { return "null" })
}

func (p *plan) MarkerItems() []string {
	columns := p.intakeItems(func(name string) string { return name })
	return append(columns[:1], nulls(columns[1:])...)
}

func (p *plan) IntakeTable() table {
	var hooks []string
	parsesJSON := p.Source.Payload != "" || slices.ContainsFunc(p.Fields, func(f *contract.Field) bool {
		return f.Type == contract.JSON && f.AsText
	})
	if parsesJSON && slices.Contains(p.warehouses, "postgres") {
		hooks = []string{`pre_hook="{{ tidemark_setup() }}"`}
	}
	return p.newTable("_arrival_date", []string{"_day"}, p.Relations[contract.Intake].Config, hooks...)
}

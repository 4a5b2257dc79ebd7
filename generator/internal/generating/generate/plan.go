package generate

import (
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// plan is a contract as the templates see it. Its exported methods give the
// pieces of SQL that depend on the contract; the templates hold the rest.
type plan struct {
	*contract.Contract
	Names      names
	Definition string
	Reasons    string
	// Replaceable is true where a later row can outrank an earlier one. Then a
	// verdict can change in any arrival date, and a run must see them all.
	Replaceable bool

	fields     []field
	warehouses []string
}

type names struct {
	Intake, Ledger, Staging, Quarantine, Audit, Days string
	// Published is what models read: Staging, unless a hold can make them differ.
	Published string
}

func newPlan(c *contract.Contract, warehouses []string) (*plan, error) {
	p := &plan{
		Contract:    c,
		Definition:  c.IntakeFingerprint(),
		Replaceable: c.Replaceable(),
		warehouses:  warehouses,
	}
	for i, f := range c.Fields {
		p.fields = append(p.fields, field{Field: f, handle: handleOf(f.Name, i)})
	}
	name := func(role contract.Role) string { return c.Relations[role].Name }
	p.Names = names{
		Intake: name(contract.Intake), Ledger: name(contract.Ledger), Staging: name(contract.Staging),
		Quarantine: name(contract.Quarantine), Audit: name(contract.Audit), Days: name(contract.Days),
		Published: name(contract.Staging),
	}
	if p.needsPublished() {
		p.Names.Published = name(contract.Published)
	}
	var err error
	p.Reasons, err = p.reasons()
	return p, err
}

func (p *plan) canHold() bool {
	return p.OnViolation.HoldAbove != nil || p.OnViolation.HoldAmount != nil || len(p.Grain.Unique) > 0
}

func (p *plan) needsPublished() bool { return p.Replaceable && p.canHold() }

func (p *plan) field(f *contract.Field) field { return p.fields[slices.Index(p.Fields, f)] }

// perFields are the fields whose amount belongs to one row of a group.
func (p *plan) perFields() []field {
	return slices.DeleteFunc(slices.Clone(p.fields), func(f field) bool { return len(f.Per) == 0 })
}

// dropsFromDelete reports whether a delete marker leaves this field out.
func (p *plan) dropsFromDelete(f *contract.Field) bool {
	inCondition := slices.ContainsFunc(p.Delivery.DeleteWhen, func(c contract.Clause) bool { return c.Field == f })
	return len(p.Delivery.DeleteWhen) > 0 && !inCondition && !slices.Contains(p.Delivery.Sequence, f) && !slices.Contains(p.Grain.Key, f)
}

func (p *plan) KeyColumns() []string { return columnsOf(p.Grain.Key) }

func (p *plan) KeyGroupBy() string { return positions(len(p.Grain.Key)) }

func (p *plan) RedeliveryMicros() int64 { return p.Delivery.RedeliveryWithin.Microseconds() }

func (p *plan) SafetyMicros() int64 { return p.Time.Safety.Microseconds() }

func (p *plan) SilenceMicros() int64 { return p.Time.MaxSilence.Microseconds() }

// DaysAhead is how many dates before its day a row can arrive.
func (p *plan) DaysAhead() int { return datesSpanned(p.Time.MaxAhead, p.Time.Zone) }

// table is what parts/config.sql needs to know of an incremental model.
type table struct {
	Partition string
	Options   []string
}

// newTable leaves out a default that the user's own config replaces, because
// config() in the file would win over it.
func (p *plan) newTable(partition string, cluster []string, config map[string]any, hooks ...string) table {
	t := table{Partition: partition}
	only := func(option, warehouse, value string) {
		if _, given := config[option]; !given && slices.Contains(p.warehouses, warehouse) {
			t.Options = append(t.Options, option+"=tidemark_by_warehouse({'"+warehouse+"': "+value+"})")
		}
	}
	const mostClusterColumns = 4
	cluster = slices.DeleteFunc(slices.Clone(cluster), func(name string) bool { return column(name).isJinja })
	if len(cluster) > 0 {
		only("cluster_by", "bigquery", jinjaList(cluster[:min(len(cluster), mostClusterColumns)]))
	}
	only("file_format", "spark", "'parquet'")
	if slices.Contains(p.warehouses, "bigquery") {
		// A default in dbt_project.yml would let history expire.
		t.Options = append(t.Options, "partition_expiration_days=none")
	}
	t.Options = append(t.Options, hooks...)
	return t
}

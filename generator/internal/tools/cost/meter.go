package cost

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Source is a source table, and the date or timestamp that partitions it.
type Source struct{ Table, PartitionColumn string }

// Meter is an embedded target that records what each statement reads.
type Meter struct {
	embedded.Target
	sources    []Source
	onBigQuery *dbt.Graph
	views      map[string]string // the SQL of each, by identifier, in lower case
	tables     map[string]*table // likewise; each is forgotten when it is written
	statements []Statement
	// named holds the days that the model being built has named for insert_overwrite, if any.
	named []contract.Day
}

// Open returns an empty database with files that were generated for BigQuery.
func Open(files map[string]string, sources ...Source) (*Meter, error) {
	m := &Meter{sources: sources, views: map[string]string{}, tables: map[string]*table{}}
	project, err := dbt.Load(files)
	if err != nil {
		return nil, err
	}
	if m.onBigQuery, err = project.Parse(dbt.Invocation{Warehouse: "bigquery", Command: "run"}); err != nil {
		return nil, err
	}
	if m.Target, err = embedded.Open(m.withPartitions(files), embedded.Autocommit(), embedded.Observe(m.observe)); err != nil {
		return nil, err
	}
	return m, nil
}

// withPartitions lets the files learn on DuckDB what BigQuery would tell them: which sources have no partitions.
func (m *Meter) withPartitions(files map[string]string) map[string]string {
	var tables []string
	for _, source := range m.sources {
		if source.PartitionColumn == "" {
			tables = append(tables, strconv.Quote(source.Table))
		}
	}
	files = maps.Clone(files)
	files["macros/cost.sql"] = "{% macro duckdb__tidemark_is_unpartitioned(relation) %}{{ return(relation.identifier in [" +
		strings.Join(tables, ", ") + "]) }}{% endmacro %}"
	return files
}

// Load implements target.Target.
func (m *Meter) Load(ctx context.Context, input target.Input) error {
	clear(m.tables)
	return m.Target.Load(ctx, input)
}

// Append implements embedded.Target.
func (m *Meter) Append(ctx context.Context, input target.Input) error {
	clear(m.tables)
	return m.Target.Append(ctx, input)
}

// Take returns the statements since it was last called.
func (m *Meter) Take() []Statement {
	taken := m.statements
	m.statements = nil
	return taken
}

// Stored returns the whole of each table that the models have built.
func (m *Meter) Stored(ctx context.Context) (tables []Read, err error) {
	for _, name := range m.Models() {
		model := m.onBigQuery.Node(name)
		if model.Materialized() == "view" {
			continue
		}
		t, err := m.table(ctx, model.Relation.Identifier, embedded.Quoted(model.Relation.Identifier))
		if err != nil {
			return nil, err
		}
		whole, err := m.measure(ctx, t, t.fullScan())
		if err != nil {
			return nil, err
		}
		tables = append(tables, whole)
	}
	return tables, nil
}

var deletion = regexp.MustCompile(`(?i)^delete\s+from\b`)

func (m *Meter) observe(ctx context.Context, statement embedded.Statement) error {
	node, sql, step := statement.Node, statement.SQL, "build"
	identifier := strings.ToLower(node.Relation.Identifier)
	switch statement.Step {
	case embedded.DefineView:
		m.views[identifier] = sql
		return nil
	case embedded.Apply:
		defer delete(m.tables, identifier)
		return m.overwrite(ctx, node)
	case embedded.Create:
		defer delete(m.tables, identifier)
		delete(m.views, identifier)
	case embedded.RunHook:
		defer clear(m.tables)
		// A deletion is billed for all the columns of the partitions it changes.
		step, sql = "hook", deletion.ReplaceAllString(sql, "select * from")
	case embedded.MacroQuery:
		step = "query: " + dbt.QueryName(sql)
	case embedded.Stage:
		if m.named = namedDays(sql); m.named != nil {
			return m.merge(ctx, node, sql)
		}
	case embedded.RunTest:
	}
	reads, err := m.reads(ctx, sql)
	if err != nil {
		return fmt.Errorf("estimating the cost of %s (%s): %w", node.Name, step, err)
	}
	m.record(node, step, nil, reads...)
	return nil
}

func (m *Meter) record(node *dbt.Node, step string, overwrites []contract.Day, reads ...Read) {
	m.statements = append(m.statements, Statement{Node: node.Name, Step: step, Test: node.IsTest, Reads: reads, Overwrites: overwrites})
}

func (m *Meter) reads(ctx context.Context, sql string, further ...*scan) ([]Read, error) {
	query, err := m.parse(ctx, sql)
	if err != nil {
		return nil, err
	}
	a := &analysis{meter: m, ctx: ctx}
	a.query(query, nil).needAll()
	if a.err != nil {
		return nil, a.err
	}
	byTable := map[*table][]*scan{}
	for _, s := range append(a.scans, further...) {
		byTable[s.table] = append(byTable[s.table], s)
	}
	var reads []Read
	for t, scans := range byTable {
		read, err := m.measure(ctx, t, scans...)
		if err != nil {
			return nil, err
		}
		reads = append(reads, read)
	}
	slices.SortFunc(reads, func(a, b Read) int { return cmp.Compare(a.Table, b.Table) })
	return reads, nil
}

func namedDays(sql string) (days []contract.Day) {
	for _, date := range dbt.NamedDates(sql) {
		if at, err := time.Parse(time.DateOnly, date); err == nil {
			days = append(days, contract.DayOf(at))
		}
	}
	return days
}

// merge records dbt-bigquery's static insert_overwrite. It is one statement, which
// reads what the model selects from and all the columns of the named partitions.
func (m *Meter) merge(ctx context.Context, node *dbt.Node, sql string) error {
	model, err := m.table(ctx, node.Relation.Identifier, node.Relation.String())
	if err != nil {
		return err
	}
	reads, err := m.reads(ctx, sql, model.fullScan(func(day contract.Day) bool { return slices.Contains(m.named, day) }))
	m.record(node, "build", m.named, reads...)
	return err
}

// overwrite records dbt-bigquery's dynamic insert_overwrite. It lists the partitions of its
// temporary table, and then merges: that reads the temporary table and the partitions it replaces.
func (m *Meter) overwrite(ctx context.Context, node *dbt.Node) error {
	if strategy := m.onBigQuery.Node(node.Name).Setting("incremental_strategy", "merge"); strategy != "insert_overwrite" {
		return fmt.Errorf("cannot estimate the cost of the strategy %s", strategy)
	}
	model, err := m.table(ctx, node.Relation.Identifier, node.Relation.String())
	if err != nil {
		return err
	}
	staged := &table{name: model.name, quotedName: embedded.StagedTable, partition: model.partition, columns: model.columns}
	listed, err := m.measure(ctx, staged, &scan{table: staged, needed: map[string]bool{staged.partition: true}})
	if err != nil {
		return err
	}
	if m.named != nil {
		// The merge is billed already. It would have added the rows of any other day to the stored ones.
		if at := slices.IndexFunc(listed.Partitions, func(p Partition) bool { return !slices.Contains(m.named, p.Day) }); at >= 0 {
			return fmt.Errorf("%s writes %s, which it does not name", node.Name, listed.Partitions[at].Day)
		}
		return nil
	}
	listed.Temp = true
	var days []contract.Day
	for _, p := range listed.Partitions {
		days = append(days, p.Day)
	}
	m.record(node, "partitions", days, listed)
	added, err := m.measure(ctx, staged, staged.fullScan())
	if err != nil {
		return err
	}
	added.Temp = true
	replaced, err := m.measure(ctx, model, model.fullScan(func(day contract.Day) bool { return day != NoDay && slices.Contains(days, day) }))
	m.record(node, "merge", nil, replaced, added)
	return err
}

package suite

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// probe is one table of awkward values, and the expressions tried on each row.
type probe struct {
	name    string
	columns []target.Column
	rows    []target.Row
	derived string // further columns, worked out before the checks
	checks  []check
}

// check is a Jinja expression that gives SQL, and what it must make of a row.
type check struct {
	jinja string
	kind  target.Type
	want  func(target.Row) any
}

// primitives holds a warehouse's dialect macros, and the readers of raw values
// that are built on them, to their description in templates/macros/core/dialect.sql.
// Expected values come from Go's libraries and the reference evaluator.
func primitives(t *testing.T, e Engine) {
	t.Helper()
	probes := []probe{
		textProbe(), literalProbe(), documentProbe(), decimalProbe(), floatProbe(), averageProbe(), timeProbe(), memberProbe(),
		roundedTextProbe(), roundedFloatProbe(), roundedDecimalProbe(), elementProbe(), arrayProbe(),
	}
	files := map[string]string{}
	for i := range probes {
		p := &probes[i]
		if e.Name == "snowflake" { // where a payload that repeats a key is quarantined
			p.rows = slices.DeleteFunc(p.rows, func(row target.Row) bool { return strings.Contains(fmt.Sprint(row...), `,"a":2}`) })
		}
		files["models/"+p.name+".sql"] = p.model()
	}
	files["models/ordered.sql"], files["models/keys.sql"] = orderedModel, keysModel
	trial := addExpressions(t, files)
	maps.Copy(files, macroFiles(t, e.Name, files))
	db := realdbt.OpenForTest(t, e.Warehouse, files)
	for _, p := range probes {
		replay.Check(t, db.Load(t.Context(), p.input()))
	}
	replay.Check(t, db.Load(t.Context(), trial.Input()))
	result, err := db.Run(t.Context(), target.Invocation{})
	replay.Check(t, err)
	read := func(t *testing.T, model string, columns ...target.Column) []target.Row {
		t.Helper()
		if message, failed := result.Errors[model]; failed {
			t.Fatal(message)
		}
		rows, err := db.Read(t.Context(), model, columns)
		replay.Check(t, err)
		return rows
	}
	for _, p := range probes {
		t.Run(p.name, func(t *testing.T) { p.compare(t, read(t, p.name, p.outputs()...)) })
	}
	t.Run("expressions", func(t *testing.T) { compareExpressions(t, trial, db, result) })
	t.Run("ordered", func(t *testing.T) {
		rows := read(t, "ordered", column("place", "integer"), column("v", "string"))
		slices.SortFunc(rows, func(a, b target.Row) int { return int(a[0].(int64) - b[0].(int64)) })
		if diff := cmp.Diff(slices.Sorted(slices.Values(texts)), stringsAt(rows, 1)); diff != "" {
			t.Errorf("text is not in the order of its bytes (-want +got):\n%s", diff)
		}
	})
	t.Run("keys", func(t *testing.T) {
		got := stringsAt(read(t, "keys", column("_key", "string")), 0)
		if diff := cmp.Diff(documentKeys(), slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("keys (-want +got):\n%s", diff)
		}
	})
}

const (
	tableConfig  = "{{ config(materialized='table', pre_hook='{{ tidemark_setup() }}') }}\n"
	orderedModel = tableConfig + `select v, row_number() over (order by {{ tidemark_sortable('v') }}) as place
from {{ source('probes', 'texts') }} where v is not null`
	keysModel = tableConfig + `with parsed as (
    select {{ tidemark_json_document('v') }} as document from {{ source('probes', 'documents') }}
),
objects as (select * from parsed where {{ tidemark_json_kind('document', []) }} = 'object')
select distinct _key from ({{ tidemark_json_keys('objects', 'document') }}) as found`
)

// macroFiles returns the macros that a project gets whose own models are these.
func macroFiles(t *testing.T, warehouse string, models map[string]string) map[string]string {
	t.Helper()
	p := Project(t, warehouse)
	for _, model := range models {
		p.MacroCalls = append(p.MacroCalls, generate.MacroCalls(model)...)
	}
	files := p.Files(t, p.Contract(t, "accounts"))
	maps.DeleteFunc(files, func(name, _ string) bool { return !strings.HasPrefix(name, "macros/") })
	return files
}

func column(name string, kind target.Type) target.Column {
	return target.Column{Name: name, Type: kind}
}

func stringsAt(rows []target.Row, index int) []string {
	values := make([]string, len(rows))
	for i, row := range rows {
		values[i], _ = row[index].(string)
	}
	return values
}

// input numbers the rows, and adds one of nulls, for which all must give null.
func (p probe) input() target.Input {
	input := target.Input{Source: "probes", Name: p.name, Columns: append([]target.Column{column("id", "integer")}, p.columns...)}
	for i, row := range append(slices.Clone(p.rows), make(target.Row, len(p.columns))) {
		input.Rows = append(input.Rows, append(target.Row{int64(i)}, row...))
	}
	return input
}

func (p probe) model() string {
	var sql strings.Builder
	fmt.Fprintf(&sql, "%swith probed as (select *%s from {{ source('probes', '%s') }})\nselect id", tableConfig, p.derived, p.name)
	for i, c := range p.checks {
		fmt.Fprintf(&sql, ",\n    {{ %s }} as got%d", c.jinja, i)
	}
	return sql.String() + "\nfrom probed\n"
}

func (p probe) outputs() []target.Column {
	columns := []target.Column{column("id", "integer")}
	for i, c := range p.checks {
		columns = append(columns, column(fmt.Sprintf("got%d", i), c.kind))
	}
	return columns
}

func (p probe) compare(t *testing.T, rows []target.Row) {
	t.Helper()
	if len(rows) != len(p.rows)+1 {
		t.Fatalf("got %d rows, want %d", len(rows), len(p.rows)+1)
	}
	for _, row := range rows {
		for i, c := range p.checks {
			var input target.Row
			var want any
			if id := int(row[0].(int64)); id < len(p.rows) {
				input = p.rows[id]
				want = c.want(input)
			}
			got := row[i+1]
			if c.kind == "json" {
				got, want = canonicalJSON(got), canonicalJSON(want)
			}
			if !cmp.Equal(want, got) {
				t.Errorf("%.90s of %.90q: got %.90v, want %.90v", c.jinja, fmt.Sprint(input...), fmt.Sprint(got), fmt.Sprint(want))
			}
		}
	}
}

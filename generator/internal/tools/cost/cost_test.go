//go:build cgo

package cost_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/cost"
)

func may(day, hour int) time.Time { return time.Date(2026, 5, day, hour, 0, 0, 0, time.UTC) }

// meter has a source with one row on each of May 1 to 3, and a table t of it
// that is partitioned by day. An id weighs 2+3 bytes, and May 2's amount is null.
func meter(t *testing.T, files map[string]string) *cost.Meter {
	t.Helper()
	files["models/t.sql"] = `{{ config(materialized='incremental', unique_key='day',
		incremental_strategy='insert_overwrite' if target.type == 'bigquery' else 'delete+insert',
		partition_by={'field': 'day', 'data_type': 'date'}) }}
		select timezone('UTC', arrived)::date as day, id, amount from {{ source('app', 'events') }}
		{% if is_incremental() %} where arrived >= '2026-05-03 00:00:00+00' {% endif %}`
	files["models/v.sql"] = "select * from {{ ref('t') }} where id is not null"
	m, err := cost.Open(files, cost.Source{Table: "events", PartitionColumn: "arrived"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	err = m.Load(t.Context(), target.Input{
		Source: "app", Name: "events",
		Columns: []target.Column{{Name: "arrived", Type: "timestamp"}, {Name: "id", Type: "string"}, {Name: "amount", Type: "integer"}, {Name: "unused", Type: "boolean"}},
		Rows:    []target.Row{{may(1, 23), "aaa", int64(1), true}, {may(2, 1), "日", nil, true}, {may(3, 1), "ccc", int64(4), true}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// run describes each statement's reads as "table columns days bytes".
func run(t *testing.T, m *cost.Meter) map[string]string {
	t.Helper()
	if result, err := m.Run(t.Context(), target.Invocation{Tests: true}); err != nil || len(result.Errors) > 0 {
		t.Fatal(err, result.Errors)
	}
	described := map[string]string{}
	for _, statement := range m.Take() {
		var reads []string
		for _, read := range statement.Reads {
			days := ""
			for _, partition := range read.Partitions {
				days += fmt.Sprint(partition.Day.UTC().Day())
			}
			if read.Temp {
				read.Table += "_tmp"
			}
			reads = append(reads, fmt.Sprintf("%s %v [%s] %d", read.Table, read.Columns, days, read.Bytes()))
		}
		for _, day := range statement.Overwrites {
			reads = append(reads, fmt.Sprint("writes ", day.UTC().Day()))
		}
		if statement.IsFree() {
			reads = append(reads, "free")
		}
		described[statement.Node+" "+statement.Step] = strings.Join(reads, "; ")
	}
	return described
}

func TestColumnsAndPartitionsArePrunedAsOnBigQuery(t *testing.T) {
	cases := [][2]string{
		{"select * from T", "t [day id amount] [123] 55"},
		{"select count(*) from T", "t [] [] 0; free"},
		{"select (select count(*) from T) - (select sum(amount) from T where day = D1)", "t [day amount] [1] 16"},
		{"select id from T where day = D1 union all select amount::varchar from T where day = D3", "t [day id amount] [13] 29"},
		{"select max(day) from T", "t [day] [123] 24"},
		{"select * from T limit 1", "t [day id amount] [123] 55"},
		{"select amount from T where day >= D2", "t [day amount] [23] 24"},
		{"select id from T where day in (D1, D3) and amount > 100", "t [day id amount] [13] 42"},
		{"select 1 from T where day between D2 and D2 or day < D2", "t [day] [12] 16"},
		{"select 1 from T where day = D1 or id = 'x'", "t [day id] [123] 39"},
		{"select 1 from T where day + 0 = D1", "t [day] [123] 24"},
		{"select 1 from T where day = (select D1)", "t [day] [123] 24"},
		{"select 1 from T where day is null", "t [day] [] 0"},
		{"select * from T where false and id = 'x'", "t [] [] 0; free"},
		{"select amount from V where day = D3", "t [day id amount] [3] 21"},
		{"with a as (select *, id || 'x' as b from T), unused as (select amount from T) select b from a where day > D2", "t [day id] [3] 13"},
		{"select 1 from (select distinct id, amount from T)", "t [id amount] [123] 31"},
		{"select n from (select day as d, count(*) as n, sum(amount) from T group by 1) where d = D1", "t [day] [1] 8"},
		{"select n from (select day, count(*) over (order by id) as n from T) where day = D1", "t [day id] [123] 39"},
		{"select n from (select day, count(*) over (partition by day) as n from T) where day = D1", "t [day] [1] 8"},
		{"select 1 from (select day from T limit 2) where day = D1", "t [day] [123] 24"},
		{"select 1 from T a join T b on a.day = b.day where a.day = D1", "t [day] [123] 24"},
		{"select 1 from T a left join T b on a.id = b.id and b.day = D2 where a.day = D1", "t [day id] [12] 26"},
		{"select 1 from T a left join (select 1) on a.day = D1", "t [day] [123] 24"},
		{"select x from (select id as x, amount, day from T union all select 'x', amount, day from T) where day = D1", "t [day id] [1] 13"},
		{"select 1 from T a where day = D1 and exists (select * from T b where b.id = a.id and b.day = D2)", "t [day id] [12] 26"},
		{"select id from S where arrived >= '2026-05-01 23:30:00+00' and arrived < '2026-05-03 00:00:00+00'", "events [arrived id] [12] 26"},
		{"select 1 from S where arrived::date = D1 and id in (select id from T where day = D1)", "events [arrived id] [123] 39; t [day id] [1] 13"},
		{"select 1", "free"},
	}
	spell := strings.NewReplacer("T", "{{ ref('t') }}", "V", "{{ ref('v') }}", "S", "{{ source('app', 'events') }}",
		"D1", "date '2026-05-01'", "D2", "date '2026-05-02'", "D3", "date '2026-05-03'")
	files := map[string]string{}
	for i, c := range cases {
		files[fmt.Sprintf("tests/q%d.sql", i)] = spell.Replace(c[0])
	}
	got := run(t, meter(t, files))
	for i, c := range cases {
		if reads, ok := got[fmt.Sprintf("q%d build", i)]; !ok || reads != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], reads, c[1])
		}
	}
}

func TestAnIncrementalRunPaysForAllOfDbtsSteps(t *testing.T) {
	m := meter(t, map[string]string{"models/z.sql": `
		{% do run_query('-- tidemark query: newest\nselect max(id) from ' ~ ref('t')) %}
		{{ config(post_hook="delete from {{ ref('t') }} where day = date '2026-05-02' and id = 'none'") }} select 1`})
	run(t, m)
	want := map[string]string{
		"t build":         "events [arrived id amount] [3] 21",
		"t partitions":    "t_tmp [day] [3] 8; writes 3",
		"t merge":         "t [day id amount] [3] 21; t_tmp [day id amount] [3] 21",
		"z query: newest": "t [id] [123] 15",
		"z hook":          "t [day id amount] [2] 13",
	}
	if diff := cmp.Diff(want, run(t, m)); diff != "" {
		t.Error(diff)
	}
}

func TestStoredIsEveryTableOfAModelAndNoView(t *testing.T) {
	m := meter(t, map[string]string{})
	run(t, m)
	// Three dates and two amounts of 8 bytes, and three ids of 5.
	if tables, err := m.Stored(t.Context()); err != nil || len(tables) != 1 || tables[0].Table != "t" || tables[0].Bytes() != 55 {
		t.Errorf("got %+v, %v", tables, err)
	}
}

func TestBilledHasAMinimumForEachTable(t *testing.T) {
	const mb = 1 << 20
	if got := []float64{cost.Billed(), cost.Billed(0, 1), cost.Billed(50*mb, 1)}; !cmp.Equal(got, []float64{0, 20 * mb, 60 * mb}) {
		t.Errorf("billed %v", got)
	}
}

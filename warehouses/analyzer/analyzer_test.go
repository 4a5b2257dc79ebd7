package analyzer

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const schema = `
create table p.d.events (day date, id string, amount int64, doc json) partition by day;
create table p.d.source (id string, _PARTITIONTIME timestamp) partition by date(_PARTITIONTIME);
create table p.d.local (stamp datetime) partition by date(stamp);
create table p.d.small (day date);
create view p.d.renamed as with e as (select * from p.d.events) select day as d, id, amount from e;
create view p.d.ranked as select day, row_number() over (partition by id order by day) as n from p.d.events;
create view p.d.by_day as select day, row_number() over (partition by day order by id) as n from p.d.events`

func analyze(t *testing.T, sql string) ([]Scan, error) {
	t.Helper()
	var project Project
	if _, err := project.Analyze(schema); err != nil {
		t.Fatal(err)
	}
	return project.Analyze(sql)
}

// describe names the days of May 2026, up to the 5th, that each scan reads.
func describe(scans []Scan) string {
	var parts []string
	for _, scan := range scans {
		if scan.Partition == "" {
			continue
		}
		text := "all"
		if scan.Filtered() {
			text = ""
			for day := range 5 {
				midnight := time.Date(2026, time.May, day+1, 0, 0, 0, 0, time.UTC)
				if scan.Reads(midnight, midnight.Add(24*time.Hour-time.Microsecond)) {
					text += fmt.Sprint(day + 1)
				}
			}
		}
		parts = append(parts, text+" ("+strings.Join(scan.Columns, " ")+")")
	}
	return strings.Join(parts, "; ")
}

func TestScans(t *testing.T) {
	const second = " = '2026-05-02'"
	for sql, want := range map[string]string{
		"select id from p.d.events":                                                                                               "all (id)",
		"select id from p.d.events where day" + second:                                                                            "2 (day id)",
		"select 1 from p.d.events where day in (date '2026-05-01', '2026-05-04')":                                                 "14 (day)",
		"select 1 from p.d.events where day > '2026-05-01' and day < '2026-05-04'":                                                "23 (day)",
		"select 1 from p.d.events where day between '2026-05-02' and '2026-05-03' or day is null":                                 "23 (day)",
		"select 1 from p.d.events where day >= cast('2026-05-04' as date)":                                                        "45 (day)",
		"select 1 from p.d.local where stamp > datetime '2026-05-03 23:59:59.999999'":                                             "45 (stamp)",
		"select 1 from p.d.events where date(day) in unnest([date '2026-05-02'])":                                                 "all (day)",
		"select 1 from p.d.events where false":                                                                                    " ()",
		"select 1 from p.d.events where id = 'a' or day" + second:                                                                 "all (day id)",
		"select 1 from p.d.events where not day" + second:                                                                         "all (day)",
		"select 1 from p.d.events where day + 1" + second:                                                                         "all (day)",
		"select 1 from p.d.events where day >= (select max(day) from p.d.small)":                                                  "all (day)",
		"select 1 from p.d.events where day in (select day from p.d.small)":                                                       "all (day)",
		"select (select max(amount) from p.d.events)":                                                                             "all (amount)",
		"select id from p.d.renamed where d" + second:                                                                             "2 (day id)",
		"select id from p.d.renamed":                                                                                              "all (id)",
		"select n from p.d.ranked where day" + second:                                                                             "all (day id)",
		"select n from p.d.by_day where day" + second:                                                                             "2 (day id)",
		"select 1 from (select day from p.d.events limit 5) where day" + second:                                                   "all (day)",
		"select n from (select day, sum(amount) as n from p.d.events group by day) where day" + second:                            "2 (day amount)",
		"select 1 from (select max(day) as day from p.d.events) where day" + second:                                               "all (day)",
		"select 1 from (select day from p.d.events union all select day + 1 from p.d.events) where day" + second:                  "2 (day); all (day)",
		"with e as (select * from p.d.events) select 1 from e as a join e as b using (id) where a.day" + second:                   "2 (day id); all (id)",
		"select 1 from p.d.events as a left join p.d.events as b on a.day" + second + " and b.day" + second:                       "all (day); 2 (day)",
		"with unused as (select * from p.d.events) select 1":                                                                      "",
		"select * from p.d.source where _partitiontime >= '2026-05-02 00:00:00+00' and _partitiontime < '2026-05-03 00:00:00+00'": "2 (id _PARTITIONTIME)",
		"select * from p.d.source":                                                                                                "all (id)",
		"delete from p.d.events where day" + second:                                                                               "2 (day id amount doc)",
		"delete from p.d.events where id = 'a'":                                                                                   "all (day id amount doc)",
		"create table p.d.copy as select id from p.d.events":                                                                      "all (id)",
		"merge p.d.events using p.d.small on false when not matched by source then delete":                                        " (day id amount doc); all (day id amount doc)",
		`declare days array<date>;
		set (days) = (select as struct array_agg(day) from p.d.small);
		merge p.d.events as e using p.d.small on false when not matched by source and date(e.day) in unnest(days) then delete`: " (day id amount doc);  (day id amount doc)",
	} {
		scans, err := analyze(t, sql)
		if got := describe(scans); err != nil || got != want {
			t.Errorf("%s\nscans %q, want %q (%v)", sql, got, want, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for sql, want := range map[string]string{
		"select id + 1 from p.d.events":                                              "No matching signature",
		"select amont from p.d.renamed":                                              "Unrecognized name",
		"select doc from p.d.events group by doc":                                    "JSON",
		"select amount as a, a + 1 from p.d.events":                                  "Unrecognized name",
		"select count(*) filter (where true) from p.d.events":                        "Syntax error",
		"select cast(amount as numeric(38, 9)) from p.d.events":                      "Parameterized",
		"select rank() over (partition by 1.5 * amount order by id) from p.d.events": "FLOAT64",
		"drop view p.d.renamed; select 1 from p.d.renamed":                           "not found",
		"create table p.d.t as select 1 as _table_id":                                "reserves",
		"create table p.d.t cluster by f as select 1.5 as f":                         "float",
		"declare days array<date>; set (days) = (select as struct 1)":                "incompatible",
		"select '" + strings.Repeat("x", maxQueryBytes) + "'":                        "bytes",
	} {
		if _, err := analyze(t, sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s\nerror %v, want one with %q", sql, err, want)
		}
	}
}

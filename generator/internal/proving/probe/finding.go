package probe

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// The rules. Their ids are public.
const (
	LateRowLost        = "late-row-lost"
	DayOverwritten     = "day-overwritten"
	DuplicateCounted   = "duplicate-counted"
	WrongZone          = "wrong-zone"
	NotIdempotent      = "not-idempotent"
	EmptyStart         = "empty-start"
	StaleRow           = "stale-row"
	DiffersFromRebuild = "differs-from-rebuild"
)

// hints says for each rule what usually mends it.
var hints = map[string]string{
	LateRowLost:        "choose the days to recompute by when rows arrived, not by when they happened; if no row is ever this late, say so in time.late_within",
	DayOverwritten:     "recompute each day that has new rows from all of that day's rows",
	DuplicateCounted:   "keep one row for each key before anything is added up, across runs too; if the source never repeats a row, say so in delivery.guarantee",
	WrongZone:          "convert the event to the contract's time.zone before taking its date",
	NotIdempotent:      "give the model a unique_key that is never null, or replace whole days; a window or a numbering must also read the rows before those that it rewrites",
	EmptyStart:         "the max() of an empty table is null, and no row compares with null: put coalesce() around the watermark",
	StaleRow:           "no strategy removes a row whose key has gone, and a null key matches nothing: replace whole days, and delete those that have emptied",
	DiffersFromRebuild: "look for what an incremental run cannot see, such as the older rows of a window or a join, and for a unique_key that is null or not unique",
}

// Finding is a fault, with the smallest scenario that shows it.
type Finding struct {
	Rule     string `json:"rule"`
	Contract string `json:"contract"`
	Message  string `json:"message"`
	// Want and Got hold only the rows that differ, with each value as text.
	Want  []map[string]*string `json:"want"`
	Got   []map[string]*string `json:"got"`
	Error string               `json:"error,omitempty"` // what the model raised, in place of Got
	// Scenario is the text of a scenario file.
	Scenario string `json:"scenario"`
	// A row that is KeptSeconds late is taken in, and one that is LostSeconds late is not.
	KeptSeconds *int64 `json:"kept_seconds,omitempty"`
	LostSeconds *int64 `json:"lost_seconds,omitempty"`

	scenario  *scenario.Scenario
	want, got table
	tentative bool   // among fewer rows it may turn out to be of another rule
	wanted    string // where want comes from
}

func (p *prober) found(s *scenario.Scenario, rule, message string, want, got table) *Finding {
	// A row that is there once too often is shown both times.
	same := want.minus(want.minus(got))
	if differing := got.minus(want); differing.overlaps(same) {
		same = same.minus(differing)
	}
	return &Finding{
		Rule: rule, Contract: p.c.Name, Message: p.model.name + " " + message,
		scenario: s, want: want.minus(same), got: got.minus(same), wanted: "a full refresh",
	}
}

func (p *prober) failed(s *scenario.Scenario, rule, message string, want table, got playback) *Finding {
	finding := p.found(s, rule, message, want, table{columns: want.columns})
	finding.Error = strings.TrimSpace(got.failure)
	return finding
}

// needsLateRow reports whether the fault may be a lookback that is meant.
func (f *Finding) needsLateRow() bool { return f.LostSeconds != nil && *f.LostSeconds >= 60 }

func (f *Finding) wanting(origin string) *Finding {
	f.wanted = origin
	return f
}

// complete fills in what only a finding that is reported needs.
func (f *Finding) complete(c *contract.Contract) (err error) {
	s := *f.scenario
	s.Runs = slices.Clone(s.Runs)
	for i := range s.Runs {
		s.Runs[i].SkipTests = false
	}
	f.Want, f.Got = f.want.records(), f.got.records()
	f.Scenario, err = s.YAML(c)
	return err
}

func (t table) records() []map[string]*string {
	records := make([]map[string]*string, len(t.rows))
	for i, row := range t.rows {
		records[i] = map[string]*string{}
		for j, name := range t.columns {
			if records[i][name] = nil; row[j] != null {
				records[i][name] = &row[j]
			}
		}
	}
	return records
}

// Diagnostics returns each finding as an error, and each experiment in which a model failed as a warning.
func (r *Report) Diagnostics() (list diag.List) {
	for _, f := range r.Findings {
		d := diag.Errorf(diag.Pos{File: r.File}, f.Rule, "%s", f.Message).WithHint(hints[f.Rule])
		d.Detail = indented(f.difference() + "scenario:\n" + indented(f.Scenario))
		list = append(list, d)
	}
	for _, attempt := range r.Attempts {
		if attempt.Failed {
			d := diag.Errorf(diag.Pos{File: r.File}, "not-tried", "%s could not be tried with %s", r.Model, attempt.What)
			d.Severity, d.Detail = diag.Warning, indented(attempt.Skipped)
			list = append(list, d)
		}
	}
	return list
}

// difference shows want and got as one table. Of a wide one it shows the columns that differ, and the first few.
func (f *Finding) difference() string {
	const mostColumns, mostRows, mostRunes = 8, 6, 40
	var first []string
	if !f.want.empty() && !f.got.empty() {
		first = f.want.differingColumns(f.got)
	}
	first = append(first, f.want.without(first).columns...)
	columns := f.want.without(first[min(len(first), mostColumns):]).columns
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\t"+strings.Join(columns, "\t"))
	plain := strings.NewReplacer(null, "null", "\t", " ", "\n", " ")
	blanks := strings.Repeat("\t", len(columns))
	show := func(title string, t table, instead string) {
		for i, row := range t.only(columns).rows {
			if i == mostRows {
				fmt.Fprintf(w, "and %d more%s\n", len(t.rows)-i, blanks)
				break
			}
			for _, cell := range row {
				title += "\t" + plain.Replace(diag.Shorten(cell, mostRunes))
			}
			fmt.Fprintln(w, title)
			title = ""
		}
		if t.empty() {
			fmt.Fprintf(w, "%s: %s%s\n", title, instead, blanks)
		}
	}
	show("want ("+f.wanted+")", f.want, "no such row")
	absent := "no such row"
	if f.Error != "" {
		absent = "an error"
	}
	show("got", f.got, absent)
	_ = w.Flush() // a strings.Builder cannot fail
	lines := "rows that differ:\n"
	for line := range strings.Lines(text.String()) {
		lines += "  " + strings.TrimRight(line, " \n") + "\n"
	}
	if f.Error != "" {
		lines += "error:\n" + indented(f.Error)
	}
	return lines
}

// Account says what was found and what was tried.
func (r *Report) Account() string {
	var text strings.Builder
	found, how := "nothing found", "the embedded DuckDB"
	if len(r.Findings) > 0 {
		found = diag.Count(len(r.Findings), "fault") + " found"
	}
	if r.Engine == "dbt" {
		how = "DuckDB through dbt, as the SQL of " + r.Warehouse
	}
	fmt.Fprintf(&text, "%s: %s in %s on %s\n", r.Model, found, diag.Count(r.Runs, "run"), how)
	for i, attempt := range r.Attempts {
		if i == 0 || r.Attempts[i-1].Contract != attempt.Contract {
			fmt.Fprintf(&text, "With rows of contract %s:\n", attempt.Contract)
		}
		switch {
		case attempt.Failed:
			fmt.Fprintf(&text, "  not tried  %s: a model failed\n", attempt.What)
		case attempt.Skipped != "":
			fmt.Fprintf(&text, "  not tried  %s: %s\n", attempt.What, attempt.Skipped)
		default:
			fmt.Fprintf(&text, "  tried      %s\n", attempt.What)
		}
	}
	if len(r.LeftOut) > 0 {
		fmt.Fprintf(&text, "Left out, as they follow the run's time or id: %s\n", strings.Join(r.LeftOut, ", "))
	}
	if len(r.Findings) > 0 && len(r.Upstream) > 0 {
		fmt.Fprintf(&text, "A fault may lie in an incremental ancestor, so probe those first: %s\n", strings.Join(r.Upstream, ", "))
	}
	return text.String()
}

// spell writes a delay in its largest whole unit.
func spell(delay time.Duration) string {
	switch {
	case delay >= day && delay%day == 0:
		return diag.Count(int(delay/day), "day")
	case delay >= time.Hour && delay%time.Hour == 0:
		return diag.Count(int(delay/time.Hour), "hour")
	}
	return diag.Count(int(delay/time.Minute), "minute")
}

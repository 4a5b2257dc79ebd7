package simulate

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// table is cells with a heading, which the terminal and the page both show.
// The first column is a name, and the others are figures.
type table struct {
	Heading []string
	// Groups are runs of rows that belong together.
	Groups [][][]string
}

func outcomeTable(title string, outcomes []Outcome) table {
	t := table{Heading: []string{title, "days wrong", "runs wrong", "total", "wrong day", "rows read", "a night", "a month", "with tests"}}
	for i, o := range outcomes {
		if i == 0 || o.Family != outcomes[i-1].Family && o.Family != Defect {
			t.Groups = append(t.Groups, nil)
		}
		last := &t.Groups[len(t.Groups)-1]
		*last = append(*last, []string{
			o.label(),
			fmt.Sprintf("%d of %d", o.DaysWrong, o.Days),
			fmt.Sprintf("%d of %d", o.RunsWrong, o.Runs),
			signedPercent(o.TotalError),
			percent(o.WrongDay),
			grouped(o.RowsRead),
			byteSize(o.BytesPerNight),
			dollars(o.withoutTests()),
			dollars(o.withTests()),
		})
	}
	return t
}

func (o Outcome) label() string {
	if o.Estimate {
		return o.Name + " (estimate)"
	}
	return o.Name
}

func (b Breakdown) table() table {
	const listed = 6 // the others cost about BigQuery's minimum
	group := func(title string, costs []StatementCost) [][]string {
		rows := [][]string{{title, byteSize(sum(costs))}}
		for _, s := range costs[:min(listed, len(costs))] {
			rows = append(rows, []string{"  " + strings.TrimSuffix(s.Node+": "+s.Step, ": "+testStep), byteSize(s.BytesPerNight)})
		}
		if len(costs) > listed {
			rows = append(rows, []string{"  all others", byteSize(sum(costs[listed:]))})
		}
		return rows
	}
	return table{
		Heading: []string{"What tidemark's files are billed for", "bytes"},
		Groups: [][][]string{
			group(fmt.Sprintf("the models, a day (%d statements a run)", b.StatementsPerRun), b.Statements),
			group("the routine tests, each time", b.Tests),
			{{"stored in its tables", byteSize(b.StoredBytes)}},
			append(group("not in the bill: audits of all history, each time", b.Audits),
				[]string{"not in the bill: a run with nothing new", byteSize(b.IdleRunBytes)}),
		},
	}
}

func (t table) String() string {
	widths := make([]int, len(t.Heading))
	groups := append([][][]string{{t.Heading}}, t.Groups...)
	for _, group := range groups {
		for _, row := range group {
			for i, cell := range row {
				widths[i] = max(widths[i], utf8.RuneCountInString(cell))
			}
		}
	}
	var out strings.Builder
	for g, group := range groups {
		if g > 1 {
			out.WriteByte('\n')
		}
		for _, row := range group {
			fmt.Fprintf(&out, "%-*s", widths[0], row[0])
			for i, cell := range row[1:] {
				fmt.Fprintf(&out, "  %*s", widths[i+1], cell)
			}
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// setting returns the sentences that say what was replayed and priced.
func (r *Report) setting() []string {
	w, lag, p := r.Workload, r.Lag, r.Pricing
	schedule := fmt.Sprintf("%d runs at %s", w.Runs, w.RunAt)
	if w.RunsPerDay > 1 {
		schedule = fmt.Sprintf("%d runs, %d a day from %s", w.Runs, w.RunsPerDay, w.RunAt)
	}
	return []string{
		fmt.Sprintf("%s: %s rows, of which %s are repeats; %s in %s.", w.Description, grouped(w.Rows), grouped(w.Repeats), schedule, w.Zone),
		fmt.Sprintf("Lag in hours: p50 %.2f, p90 %.2f, p99 %.1f, p99.9 %.1f, longest %.1f.", lag.P50, lag.P90, lag.P99, lag.P999, lag.Max),
		fmt.Sprintf("Bytes and dollars are for %s rows a day and %d days of history, at %s a TiB read and $%s a month for a GiB stored.",
			grouped(int(p.DailyRows+0.5)), p.HistoryDays, dollars(p.DollarsPerTiB), roundNumber(p.StorageDollarsPerGiB)),
		fmt.Sprintf("Tests run %d times a week. For a hand-written strategy they are one reconciliation of %d days with the source.", p.TestsPerWeek, reconciledDays),
	}
}

// Text returns the report as a terminal shows it.
func (r *Report) Text() string {
	lines := func(sentences []string) string { return strings.Join(sentences, "\n") + "\n" }
	parts := []string{lines(r.setting())}
	for _, t := range r.tables() {
		parts = append(parts, t.String())
	}
	return strings.Join(append(parts, lines(r.Recommendation.Advice), lines(r.Notes)), "\n")
}

func (r *Report) tables() []table {
	tables := []table{outcomeTable("Daily totals", r.Strategies), outcomeTable("Running totals", r.RunningTotals)}
	if r.Tidemark != nil {
		tables = append(tables, r.Tidemark.table())
	}
	return tables
}

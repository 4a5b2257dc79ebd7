//go:build cgo && engines

package verify_test

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
)

// secretMark matches the made-up values of sensitive fields, and no epoch that happens to have their digits.
var secretMark = regexp.MustCompile(`(^|[^0-9])77717[0-9]|1977-`)

// witness is a second judge of a scenario. The evaluator predicts what each run reads, and
// so could share a loss with the SQL. A witness knows nothing of plans. It only sees that
// a row which was once shown still is, and that no sensitive value ever is.
type witness struct {
	embedded.Target
	t            *testing.T
	s            *scenario.Scenario
	c            *contract.Contract
	runs         int
	prunedBefore time.Time
	// shown holds the numbers of the scenario's rows that the staging view has had.
	shown map[int]bool
	// secrets names the fields that are sensitive in every version that has them. It is nil
	// if some version shows one. Rows that arrived by secretTo must stay masked.
	secrets  []string
	secretTo time.Time
	findings []string
}

// watch plays a scenario before a witness, and fails the test with what that has seen.
func watch(t *testing.T, versions []*scenario.Version, s *scenario.Scenario) {
	t.Helper()
	w := newWitness(t, versions, s)
	if mismatch := must(verify.Run(t.Context(), w.c, s, w))(t); mismatch != nil {
		t.Error(must(verify.Shrink(t.Context(), versions[0].Contract, s, mismatch, opener(versions[0].Files), 20*time.Second))(t))
		return
	}
	w.rename()
	for _, finding := range w.findings {
		t.Errorf("%s: %s\n%s", s.Name, finding, must(s.YAML(versions[0].Contract))(t))
	}
}

func newWitness(t *testing.T, versions []*scenario.Version, s *scenario.Scenario) *witness {
	t.Helper()
	db := must(embedded.Open(versions[0].Files, embedded.Autocommit(), embedded.WithoutOptimizer()))(t)
	t.Cleanup(func() { _ = db.Close() })
	w := &witness{Target: db, t: t, s: s, c: versions[0].Contract, shown: map[int]bool{}}
	for _, version := range versions {
		for _, f := range version.Contract.Fields {
			if f.Sensitive {
				w.secrets = append(w.secrets, f.Name)
			}
		}
	}
	for _, version := range versions {
		if slices.ContainsFunc(version.Contract.Fields, func(f *contract.Field) bool { return !f.Sensitive && slices.Contains(w.secrets, f.Name) }) {
			w.secrets = nil
		}
	}
	return w
}

func (w *witness) Run(ctx context.Context, invocation target.Invocation) (target.Result, error) {
	run := w.s.Runs[w.runs]
	if w.runs++; run.Deploy != nil {
		// Under another key, a row that stood for its key's versions no longer does.
		if !slices.Equal(contract.FieldNames(w.c.Grain.Key), contract.FieldNames(run.Deploy.Contract.Grain.Key)) {
			clear(w.shown)
		}
		// What the source has pruned under a retention that is taken away is no longer declared.
		if kept := w.c.Source.Retention; kept > 0 && run.Deploy.Contract.Source.Retention == 0 && w.runs > 1 {
			if expired := w.s.Runs[w.runs-2].At.Add(-kept); expired.After(w.prunedBefore) {
				w.prunedBefore = expired
			}
		}
		w.c = run.Deploy.Contract
	}
	if run.PrunedBefore.After(w.prunedBefore) {
		w.prunedBefore = run.PrunedBefore
	}
	result, err := w.Target.Run(ctx, invocation)
	if invocation.Vars[scenario.AllowHistoryLoss] == true || invocation.Vars[scenario.RecentDays] != nil || invocation.Empty && invocation.FullRefresh {
		clear(w.shown)
	}
	// That test names how far a total is off, which the model shows anyway.
	said := fmt.Sprint(result.Log, result.Errors, slices.DeleteFunc(slices.Clone(result.Tests), func(test target.TestResult) bool { return test.Name == "c_against" }))
	if w.secrets != nil && secretMark.MatchString(said) {
		w.report("a sensitive value stands in %s", said)
	}
	if hasBuilt := func(role contract.Role) bool { return slices.Contains(result.Built, w.c.Relations[role].Name) }; !invocation.Empty &&
		hasBuilt(contract.Intake) && hasBuilt(contract.Staging) && hasBuilt(contract.Quarantine) {
		w.seeRows(run.At, invocation.FullRefresh)
		w.seeQuarantine(run.At)
	}
	return result, err
}

func (w *witness) report(format string, args ...any) {
	w.findings = append(w.findings, fmt.Sprintf("run %d: ", w.runs)+fmt.Sprintf(format, args...))
}

// keysOf returns the key of each row of a relation, as the evaluator spells its values.
func (w *witness) keysOf(role contract.Role, columns []target.Column) map[string]bool {
	keys := map[string]bool{}
	for _, row := range must(w.Read(w.t.Context(), w.c.Relations[role].Name, columns))(w.t) {
		for i, column := range columns {
			if moment, isTime := row[i].(time.Time); isTime && column.Type == "date" {
				row[i] = contract.DayOf(moment)
			}
		}
		keys[spelt(row)] = true
	}
	return keys
}

func spelt(values []any) (text string) {
	for _, value := range values {
		text += fmt.Sprintf("%q", typed.Text(value))
	}
	return text
}

func (w *witness) seeRows(now time.Time, isRefreshed bool) {
	rules, columns := reference.New(w.c), []target.Column{}
	for _, f := range w.c.Grain.Key {
		columns = append(columns, target.Column{Name: f.Name, Type: target.Type(f.Type)})
	}
	accepted := w.keysOf(contract.Staging, columns)
	quarantined := w.keysOf(contract.Quarantine, []target.Column{{Name: "_arrival_date", Type: "date"}, {Name: "_reasons", Type: "string"}})
	isRejected := func(row *rowrules.Row) bool {
		// A field that is added later is missing in an expired row, whatever the source once had.
		return !row.Valid() || row.Excluded || slices.ContainsFunc(slices.Collect(maps.Keys(quarantined)), func(key string) bool {
			return strings.HasPrefix(key, spelt([]any{row.ArrivalDate})) && strings.Contains(key, "missing:")
		})
	}
	keyOf := func(row *rowrules.Row) string {
		var values []any
		for _, f := range w.c.Grain.Key {
			values = append(values, rules.Value(row, f))
		}
		return spelt(values)
	}
	isTruncated, hasUndated, isMarked := false, false, map[string]bool{}
	keys, arrivals, excused := make([]string, len(w.s.Rows)), make([]time.Time, len(w.s.Rows)), map[string]bool{}
	for i, row := range w.s.Rows {
		judged := rules.AsOf(rules.Judge(row.Values), typed.DateIn(now, w.c.Time.Zone))
		keys[i], arrivals[i], isTruncated = keyOf(judged), judged.Arrival, isTruncated || judged.Truncates
		for _, previous := range judged.WithPrevious() {
			excused[keyOf(previous)] = excused[keyOf(previous)] || previous.IsPrevious
		}
		isErased := !row.Erased.IsZero() && !row.Erased.After(now)
		replaces := judged.Delete || w.c.Source.Mutable && (isRejected(judged) || !judged.Arrived)
		// With no copy, the staging view reads the source.
		isUncopied := w.c.Source.NoCopy && judged.Arrival.Before(w.prunedBefore)
		// With no arrival, a row whose event is unreadable is on today's date. What goes from beside it was deleted, for all that anyone can tell.
		hasUndated = hasUndated || w.c.Time.Arrival == "" && rules.Judge(row.Values).Arrival.IsZero() && !row.Readable.After(now)
		// A full refresh has only the source, where a key's one row may be waiting behind the cutoff.
		isWaiting := isRefreshed && w.c.Source.Mutable && judged.Arrival.After(now.Add(-w.c.Time.Safety)) && !judged.Arrival.After(now)
		if isErased || isUncopied || isWaiting || replaces || w.shown[i] && isRejected(judged) {
			excused[keys[i]] = true
		}
		if accepted[keys[i]] && !isMarked[keys[i]] && judged.Valid() && !row.Readable.After(now) && !judged.Arrival.After(now.Add(-w.c.Time.Safety)) {
			w.shown[i], isMarked[keys[i]] = true, true
		}
	}
	isLeftOn := func(gone time.Time) func(time.Time) bool {
		return func(other time.Time) bool {
			return !other.Before(w.prunedBefore) && typed.DateIn(other, w.c.Time.Zone) == typed.DateIn(gone, w.c.Time.Zone)
		}
	}
	var gone []string
	for i := range w.shown {
		if !accepted[keys[i]] {
			// Nobody could tell a source that prunes its one oldest row from one that deletes it.
			isOldest := !slices.ContainsFunc(slices.Collect(maps.Keys(w.shown)), func(j int) bool { return arrivals[j].Before(arrivals[i]) })
			isBesideUndated := hasUndated && typed.DateIn(arrivals[i], w.c.Time.Zone) == typed.DateIn(now.Add(-w.c.Time.Safety), w.c.Time.Zone)
			if !excused[keys[i]] && !slices.Contains(gone, keys[i]) && !isTruncated && !isBesideUndated && (!isOldest || !slices.ContainsFunc(arrivals, isLeftOn(arrivals[i]))) {
				gone = append(gone, keys[i])
			}
		}
	}
	maps.DeleteFunc(w.shown, func(i int, _ bool) bool { return !accepted[keys[i]] })
	// Nor one that prunes a single key from one that deletes it, if the other pruned keys have later rows.
	for i, key := range keys {
		for j := range keys {
			if len(gone) == 1 && key != gone[0] && key == keys[j] && arrivals[i].Before(w.prunedBefore) && !arrivals[j].Before(w.prunedBefore) {
				gone = nil
			}
		}
	}
	if len(gone) > 0 {
		w.report("each of the keys %s was shown, and is gone for no reason", gone)
	}
}

func (w *witness) seeQuarantine(now time.Time) {
	if !slices.ContainsFunc(w.secrets, func(name string) bool { return w.c.Field(name) == nil }) {
		w.secretTo = now.Add(-w.c.Time.Safety)
	}
	query := fmt.Sprintf("select rows::text from %s as rows where _arrival_date < '%s'", w.c.Relations[contract.Quarantine].Name, typed.DateIn(w.secretTo, w.c.Time.Zone)+1)
	if w.secrets == nil || w.secretTo.IsZero() {
		return
	}
	if rows := fmt.Sprint(must(w.Query(w.t.Context(), query))(w.t).Values); secretMark.MatchString(rows) {
		w.report("a sensitive value stands in the quarantine: %s", rows)
	}
}

// rename deploys the contract under another name, whose new intake has only what the
// source has left. Each model must stop, or keep its days from before that intake's first.
func (w *witness) rename() {
	renamed := *w.c
	renamed.Name, renamed.Relations = "renamed", maps.Clone(w.c.Relations)
	for role, relation := range renamed.Relations {
		relation.Name = role.DefaultName(renamed.Name)
		renamed.Relations[role] = relation
	}
	days := func(m *contract.Model) []string {
		rows, _ := w.Query(w.t.Context(), fmt.Sprintf(`select distinct %s::text from %s where %[1]s < (select min(least(_day, _arrival_date)) from renamed_ledger) order by 1`, m.Day, m.Name))
		return strings.Fields(fmt.Sprint(rows.Values))
	}
	if err := w.SetFiles(generated(w.t, &renamed)); err != nil {
		w.t.Fatal(err)
	}
	invocation := w.s.Runs[len(w.s.Runs)-1].Invocation()
	invocation = target.Invocation{Vars: map[string]any{"tidemark_now": invocation.Vars["tidemark_now"]}, Select: []string{"renamed_intake", "renamed_ledger"}}
	must(w.Target.Run(w.t.Context(), invocation))(w.t)
	before := map[*contract.Model][]string{}
	for _, m := range w.c.Models {
		if m.Kind != contract.Batch && m.Period == contract.ByDay {
			before[m] = days(m)
		}
	}
	invocation.Select, invocation.FullRefresh = nil, len(w.s.Rows)%2 == 0
	must(w.Target.Run(w.t.Context(), invocation))(w.t)
	for m, had := range before {
		if has := days(m); !slices.Equal(had, has) {
			w.report("%s had the days %s before the contract was renamed, and has %s", m.Name, had, has)
		}
	}
}

// The witness must see a loss and a leak that are planted in the SQL.
func TestTheWitnessSeesALossAndALeak(t *testing.T) {
	const source = `rows:
  - {id: a, day: 2026-05-01, kind: sale, amount: 1, loaded_at: 2026-05-01 10:00}
  - {id: b, day: 2026-05-09, kind: gift, shop: secret77717001, loaded_at: 2026-05-09 10:00}`
	for says, plant := range map[string][]string{
		"is gone for no reason":    {"{% set pruned = tidemark_pruned_dates(feed, clock) %}", "{% set pruned = none %}"},
		"stands in the quarantine": {"is not null then '***' end as", "is not null then _raw_shop end as"},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			first, s, err := cases.Changing{Contract: strings.Replace(sales, "shop, type: string", "shop, type: string, sensitive: true", 1), Source: source, Stages: []cases.Stage{{
				Runs: "[2026-05-02 02:00, {at: 2026-05-10 02:00, pruned_before: 2026-05-05 00:00, vars: {tidemark_reread_days: 30}}, 2026-05-10 03:00]",
			}}}.Scenario(func(c *contract.Contract) map[string]string {
				files := generated(t, c)
				for name, text := range files {
					files[name] = strings.ReplaceAll(text, plant[0], plant[1])
				}
				return files
			})
			w := newWitness(t, []*scenario.Version{first}, must(s, err)(t))
			_ = must(verify.Run(t.Context(), w.c, s, w))(t) // the witness must see it, whatever the judge finds
			if !strings.Contains(fmt.Sprint(w.findings), says) {
				t.Errorf("want %q, got %q", says, w.findings)
			}
		})
	}
}

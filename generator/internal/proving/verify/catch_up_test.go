//go:build cgo && engines

package verify_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/cases"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/replay"
)

// ownModel stands for a user's incremental model. It gains one row in every run,
// and would be left with one by a full refresh.
const ownModel = "{{ config(materialized='incremental') }}\nselect count(*) as days from {{ ref('daily') }}\n"

// justDeployed builds the first stage's tables and deploys the second's files. It
// returns the run that comes next.
func justDeployed(t *testing.T, k cases.Changing, options ...embedded.Option) (embedded.Target, target.Invocation) {
	t.Helper()
	first, s, err := k.Scenario(func(c *contract.Contract) map[string]string {
		files := generated(t, c)
		files["models/own.sql"] = ownModel
		return files
	})
	if err != nil {
		t.Fatal(err)
	}
	db := must(embedded.Open(first.Files, append(options, embedded.WithoutOptimizer())...))(t)
	t.Cleanup(func() { _ = db.Close() })
	at := slices.IndexFunc(s.Runs, func(run scenario.Run) bool { return run.Deploy != nil })
	next := s.Runs[at]
	s.Runs, next.SkipTests = s.Runs[:at], true
	if mismatch := must(verify.Run(t.Context(), first.Contract, s, db))(t); mismatch != nil {
		t.Fatal(mismatch)
	}
	if err := db.SetFiles(next.Deploy.Files); err != nil {
		t.Fatal(err)
	}
	return db, next.Invocation()
}

func intakeLog(t *testing.T, k cases.Changing) string {
	t.Helper()
	db, next := justDeployed(t, k)
	next.Select = []string{"c_intake"}
	return strings.Join(must(db.Run(t.Context(), next))(t).Log, "\n")
}

// Every id in the source is changed after the tables are built, so each row of the
// intake tells whether its date has been read again.
func TestACatchUpReadsOnlyTheDatesThatItNames(t *testing.T) {
	for _, change := range salesChanges {
		if change.reads == "" {
			continue
		}
		t.Run(change.name, func(t *testing.T) {
			t.Parallel()
			db, next := justDeployed(t, cases.Changing{Contract: sales, Source: salesSource, Stages: change.stages("")})
			must(db.Query(t.Context(), "update shop.events set id = 'again ' || id"))(t)
			result := must(db.Run(t.Context(), next))(t)
			if log := strings.Join(result.Log, "\n"); len(result.Errors) > 0 || !strings.Contains(log, "catch-up: reads the rows that arrived "+change.reads) {
				t.Fatalf("want a catch-up %s, got %v and:\n%s", change.reads, result.Errors, log)
			}
			from := strings.Fields(change.reads)[1]
			_, earlier, _ := strings.Cut(change.reads, "UTC")
			for _, row := range must(db.Query(t.Context(), "select _arrival_date::text, coalesce(id, _raw_id) from c_intake where _checksum is not null"))(t).Values {
				date, id := fmt.Sprint(row[0]), fmt.Sprint(row[1])
				if named := date >= from || strings.Contains(earlier, date); named != strings.HasPrefix(id, "again") {
					t.Errorf("the row %q of %s", id, date)
				}
			}
			if runs := len(must(db.Query(t.Context(), "select * from own"))(t).Values); runs != 4 {
				t.Errorf("the user's own model has the rows of %d runs, and not of all 4", runs)
			}
		})
	}
}

// shown returns all that readers see of each public relation.
func shown(t *testing.T, db embedded.Target) map[string]string {
	t.Helper()
	relations := map[string]string{}
	for _, name := range []string{"daily", "refunds", "c_audit"} {
		rows := must(db.Query(t.Context(), "select columns(lambda c: c[1] != '_') from "+name+" order by all"))(t)
		relations[name] = fmt.Sprint(rows.Values)
	}
	return relations
}

// Each statement that writes is in turn the one that fails, and a reader then finds a
// model all old or all new. A model is committed before its hook, as on BigQuery, except
// where a day is emptied: the hook deletes that day, so it needs a transaction.
func TestACrashAtAnyStatementShowsNoMixOfOldAndNew(t *testing.T) {
	for name, edits := range map[string][]string{
		"some dates":     {"min: 0", "min: -10", "models:", "  - {name: channel, type: string}\nmodels:"},
		"an emptied day": {"refund]", "refund, gift]"},
		"all dates":      {"type: integer, min: 0", "type: decimal, min: 2"},
		"a model":        {"measures: [", "by: [shop], where: {kind: [refund]}, measures: ["},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := cases.Changing{Contract: expiring(sales), Source: salesSource, Stages: salesChange{edits: edits}.stages("")}
			db, next := justDeployed(t, k)
			before := shown(t, db)
			must(db.Run(t.Context(), next))(t)
			after := shown(t, db)
			if maps.Equal(before, after) {
				t.Fatal("the change changes nothing")
			}
			// Each attempt gets one statement further than the last in the model that is in the way.
			var crashing string
			var left int
			options := []embedded.Option{embedded.Observe(func(_ context.Context, s embedded.Statement) error {
				if writes := s.Step != embedded.MacroQuery || strings.Contains(s.SQL, "alter table"); writes && s.Node.Name == crashing {
					if left--; left < 0 {
						return errors.New("crash")
					}
				}
				return nil
			})}
			if name != "an emptied day" {
				options = append(options, embedded.Autocommit())
			}
			db, next = justDeployed(t, k, options...)
			for _, crashing = range []string{"c_intake", "c_ledger", "daily_partials", "daily", "refunds"} {
				for allowed := 0; ; allowed++ {
					left = allowed
					failed := must(db.Run(t.Context(), onlyUpTo(next, db.Models(), crashing)))(t).Errors
					for name, rows := range shown(t, db) {
						if rows != before[name] && rows != after[name] {
							t.Errorf("after statement %d of %s, %s has %s, which is neither %s nor %s", allowed, crashing, name, rows, before[name], after[name])
						}
					}
					if left >= 0 && len(failed) > 0 {
						t.Fatal(failed)
					} else if left >= 0 {
						break
					}
				}
			}
			crashing = ""
			if failed := must(db.Run(t.Context(), next))(t).Errors; len(failed) > 0 || !maps.Equal(shown(t, db), after) {
				t.Errorf("after the crashes: %v, %v, want %v", failed, shown(t, db), after)
			}
			if runs := len(must(db.Query(t.Context(), "select * from own"))(t).Values); runs < 4 {
				t.Errorf("the user's own model was refreshed: it has the rows of %d runs", runs)
			}
		})
	}
}

// onlyUpTo returns a run that dies after a model, so that the later ones still have their work to do.
func onlyUpTo(run target.Invocation, models []string, last string) target.Invocation {
	run.Select = models[:slices.Index(models, last)+1]
	return run
}

// TestRandomChanges is the property test for contracts that change between runs.
// For a long run, set TIDEMARK_CHANGES=0+1000.
func TestRandomChanges(t *testing.T) {
	first, count := seeds(t, "TIDEMARK_CHANGES", replay.Sized[uint64](4, 12))
	for seed := first; seed < first+count; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			c, text, err := cases.RandomContract(seed)
			if must(c, err)(t); seed%2 == 0 {
				text = cases.Expiring(text)
				c = parseContract(t, text)
			}
			var versions []*scenario.Version
			var texts []string
			for i := range uint64(3) {
				if i > 0 {
					c, text = cases.RandomChange(text, 3*seed+i)
				}
				files := generated(t, c)
				versions = append(versions, &scenario.Version{Name: fmt.Sprint("version ", i), Contract: c, Files: files, Models: modelsOf(t, opener(files))})
				texts = append(texts, fmt.Sprintf("# version %d\n%s", i, text))
			}
			s := must(derive.RandomChanges(versions, seed, 5))(t)
			if watch(t, versions, s); t.Failed() {
				t.Log(strings.Join(texts, "\n"))
			}
		})
	}
}

// Package probe looks for faults in an incremental model that somebody wrote by
// hand. It feeds rows through the model and its ancestors, run after run.
//
// There is no evaluator for such a model. The judges are its own full refresh,
// and changes of input that must not change its output.
package probe

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/translated"
)

// Options says what to probe, and how.
type Options struct {
	Project   *project.Project
	Contracts []*contract.Contract // of two for one table, the first counts
	Model     string
	Warehouse string             // whose SQL the model is; empty: DuckDB's if that runs, else the project's
	Vars      map[string]any     // as for dbt's --vars
	Replay    *scenario.Scenario // judged in place of the experiments
	Progress  func(stage string) // may be nil
}

// Report is what a probe found, and what it tried.
type Report struct {
	Model     string     `json:"model"`
	File      string     `json:"file"`
	Engine    string     `json:"engine"`    // embedded or dbt
	Warehouse string     `json:"warehouse"` // whose SQL the model was read as
	Runs      int        `json:"runs"`
	Findings  []*Finding `json:"findings"`
	Attempts  []Attempt  `json:"attempts"`
	// LeftOut names the columns that hold the time or id of a run.
	LeftOut []string `json:"left_out"`
	// Upstream names the incremental ancestors, in which a fault may lie as well.
	Upstream []string `json:"incremental_ancestors"`
}

// Attempt is one kind of input that was tried, or could not be.
type Attempt struct {
	Contract string `json:"contract"`
	What     string `json:"what"`
	Skipped  string `json:"skipped"` // why it shows nothing; empty if it was tried
	Failed   bool   `json:"failed"`  // it was skipped because a model raised an error
}

// unrunnable is an error of one route, which another may not have.
type unrunnable struct{ error }

func (u unrunnable) Unwrap() error { return u.error }

// Run probes a model. Its error means that it could not, and may be a diag.List.
func Run(ctx context.Context, o Options) (*Report, error) {
	if err := o.refuseBookkeeping(); err != nil {
		return nil, err
	}
	var builtIn error
	if o.Warehouse == "" || o.Warehouse == "duckdb" {
		report, err := o.probeOn(ctx, embeddedRoute)
		if _, tryDBT := errors.AsType[unrunnable](err); !tryDBT || ctx.Err() != nil {
			return report, err
		}
		builtIn = err
	}
	warehouses := []string{o.Warehouse}
	if o.Warehouse == "" {
		warehouses = slices.Compact([]string{o.Project.Settings.Warehouses[0], "duckdb"})
	}
	var first error
	for _, warehouse := range warehouses {
		report, err := o.probeOn(ctx, dbtRoute(warehouse))
		if missing, ok := errors.AsType[translated.NotInstalled](err); ok {
			d := missing.Diagnostic(diag.Pos{}, "probing "+o.Model)
			if builtIn != nil {
				d.Detail = indented("The embedded runner cannot run it: " + builtIn.Error())
			}
			return nil, diag.List{d}
		}
		if _, tryNext := errors.AsType[unrunnable](err); !tryNext || ctx.Err() != nil {
			return report, err
		} else if first == nil {
			first = err
		}
	}
	d := diag.Errorf(diag.Pos{}, "cannot-probe", "%s does not run on DuckDB when it is read as the SQL of %s", o.Model, warehouses[0])
	d.Detail, d.Hint = indented(first.Error()), "a column that is not found must be in the source's contract; a fixture can stand in for an ancestor"
	if o.Warehouse == "" {
		d.Hint += "; --warehouse names another dialect"
	}
	return nil, diag.List{d}
}

func indented(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
}

// refuseBookkeeping refuses the generated relations that record how rows arrived.
// They differ from a rebuild, or change with a redelivery, on purpose.
func (o Options) refuseBookkeeping() error {
	for _, c := range o.Project.Contracts {
		var names []string
		for _, role := range []contract.Role{contract.Intake, contract.Ledger, contract.Audit, contract.Days, contract.Quarantine} {
			names = append(names, c.Relations[role].Name)
		}
		for _, batch := range c.ModelsOfKind(contract.Batch) {
			names = append(names, batch.Name)
		}
		if !slices.Contains(names, o.Model) {
			continue
		}
		for _, file := range filesIn(o.Project, o.Project.Paths.Models) {
			if path.Base(file) == o.Model+".sql" && isGenerated(o.Project, file) {
				return diag.List{diag.Errorf(diag.Pos{File: file}, "cannot-probe", "%s records how rows arrived, so a full refresh is no judge of it", o.Model).
					WithHint("`tidemark verify " + c.Name + "` checks it")}
			}
		}
	}
	return nil
}

func (o Options) probeOn(ctx context.Context, start func(context.Context, Options) (*route, error)) (report *Report, err error) {
	r, err := start(ctx, o)
	if err != nil {
		return nil, err
	}
	defer func() {
		if closing := r.close(); err == nil {
			err = closing
		}
	}()
	p, err := o.plan(r)
	if err != nil {
		return nil, err
	}
	report = &Report{
		Model: o.Model, File: r.model.path, Engine: r.engine, Warehouse: r.warehouse,
		Findings: []*Finding{}, LeftOut: []string{}, Upstream: p.upstream,
	}
	passed := false
	for _, f := range p.feeds {
		if o.Replay != nil && o.Replay.Contract != f.c.Name {
			continue
		}
		pr := &prober{player: newPlayer(ctx, p, f, report), options: o}
		if o.Replay != nil {
			passed = pr.replay(o.Replay)
		} else {
			passed = pr.search() || passed
		}
		if pr.err != nil {
			return nil, pr.err
		}
	}
	if at := slices.IndexFunc(report.Findings, (*Finding).needsLateRow); at >= 0 {
		report.Findings = slices.Concat(report.Findings[:at], report.Findings[at+1:], report.Findings[at:at+1])
	}
	switch {
	case passed:
		return report, nil
	case report.Runs == 0 && o.Replay != nil:
		return nil, diag.List{diag.Errorf(o.Replay.Pos, "cannot-probe", "%s does not read the source of contract %s", o.Model, o.Replay.Contract)}
	}
	return nil, diag.List{diag.Errorf(diag.Pos{File: r.model.path}, "no-rows-pass", "no row that was tried made a difference to %s, so nothing can be said of it", o.Model).
		WithHint(fmt.Sprintf("its filters or joins dropped them all: list what they need under a field's `values`, put matching rows in %s, or write the rows yourself for --scenario",
			fixtureFolder(o.Project)))}
}

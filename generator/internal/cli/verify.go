package cli

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/project"
	"github.com/tidemark-dev/tidemark/generator/internal/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/target"
	"github.com/tidemark-dev/tidemark/generator/internal/verify"
)

const (
	runsPerRandomScenario = 8
	shrinkPatience        = 15 * time.Second
)

// verifyOptions chooses the scenarios.
type verifyOptions struct {
	seed   uint64
	random uint16
	only   string
}

var defaultVerifyOptions = verifyOptions{seed: 1}

func (a *app) verifyCommand() *cobra.Command {
	options := defaultVerifyOptions
	command := &cobra.Command{
		Use:   "verify [CONTRACT...]",
		Short: "Run the generated files, run after run, against the reference evaluator",
		Long: "verify runs the generated files as they are on disk, on an embedded DuckDB, through the project's\n" +
			"scenarios and through others derived from each contract. After each run it compares every\n" +
			"relation and test with the reference evaluator.",
		ValidArgsFunction: a.completeContracts,
		RunE: a.run(func(ctx context.Context, args []string) (outcome, error) {
			p, selected, err := a.load(args)
			if err != nil {
				return outcome{}, err
			}
			return options.verify(ctx, p, selected)
		}),
	}
	command.Flags().Uint64Var(&options.seed, "seed", options.seed, "the seed of the derived and random scenarios")
	command.Flags().Uint16Var(&options.random, "random", 0, "also run this many random scenarios for each contract")
	command.Flags().StringVar(&options.only, "scenario", "", "run only the scenarios whose names contain this text")
	return command
}

func (o verifyOptions) verify(ctx context.Context, p *project.Project, selected []*contract.Contract) (outcome, error) {
	own, err := scenario.Load(p.Dir, path.Join(p.Settings.FixturesDir, "scenarios"), p.Contracts)
	if err != nil {
		return outcome{}, err
	}
	paths, err := pathsByOwner(p)
	if err != nil {
		return outcome{}, err
	}
	if err := embedded.CapProcessMemory(); err != nil {
		return outcome{}, err
	}
	var jobs []*verify.Job
	var names []string
	for _, c := range selected {
		open, models, err := openFromDisk(p, c, slices.Concat(paths[nil], paths[c]))
		if err != nil {
			return outcome{}, err
		}
		scenarios := slices.DeleteFunc(slices.Clone(own), func(s *scenario.Scenario) bool { return s.Contract != c.Name })
		scenarios = append(scenarios, scenario.Derive(c, models, o.seed)...)
		for i := range uint64(o.random) {
			scenarios = append(scenarios, scenario.Random(c, models, o.seed+i, runsPerRandomScenario))
		}
		for _, s := range scenarios {
			if names = append(names, s.Name); strings.Contains(s.Name, o.only) {
				jobs = append(jobs, &verify.Job{Contract: c, Scenario: s, Open: open})
			}
		}
	}
	if len(jobs) == 0 && o.only != "" {
		slices.Sort(names)
		return outcome{}, diag.List{diag.Errorf(diag.Pos{}, "usage", "no scenario's name contains %s", diag.Quote(o.only)).
			WithHint(diag.Suggest(o.only, slices.Compact(names)))}
	}
	verify.PlayAll(ctx, jobs)
	if ctx.Err() != nil {
		return outcome{}, context.Cause(ctx)
	}
	return reportJobs(ctx, p, jobs)
}

// pathsByOwner returns the paths of each contract's files, and under nil the shared ones.
func pathsByOwner(p *project.Project) (map[*contract.Contract][]string, error) {
	files, err := generate.Files(p)
	paths := map[*contract.Contract][]string{}
	for file := range files {
		owner := generate.Owner(p, file)
		paths[owner] = append(paths[owner], file)
	}
	return paths, err
}

// openFromDisk returns a way to run a contract's files, and the names of their models.
func openFromDisk(p *project.Project, c *contract.Contract, paths []string) (verify.Opener, []string, error) {
	files, err := dbt.ReadFiles(p.Dir, paths, nil)
	if err != nil {
		// Before the first generate every file is missing, and one says as much as all.
		return nil, nil, diag.From(err)[:1]
	}
	for _, batch := range c.ModelsOfKind(contract.Batch) {
		for _, consumer := range batch.Consumers {
			if c.Model(consumer) == nil {
				files[path.Join(p.Settings.ModelsDir, consumer+".sql")] = verify.StandIn(batch)
			}
		}
	}
	open := func() (target.Target, error) { return embedded.Open(files, embedded.Autocommit()) }
	t, err := open()
	if errors.Is(err, embedded.ErrNeedsFullBuild) {
		return nil, nil, diag.List{diag.Errorf(diag.Pos{}, "needs-full-build", "verify needs the full build of tidemark, which has DuckDB in it").
			WithHint("this one was built without cgo; install a full release, or build with CGO_ENABLED=1 and a C compiler")}
	} else if err != nil {
		return nil, nil, err
	}
	models := t.Models()
	return open, models, t.Close()
}

// verifiedScenario is one entry in the JSON result of verify.
type verifiedScenario struct {
	Contract string `json:"contract"`
	Scenario string `json:"scenario"`
	File     string `json:"file"`
	Rows     int    `json:"rows"`
	Runs     int    `json:"runs"`
	Passed   bool   `json:"passed"`
	Smallest string `json:"smallest"`
}

func reportJobs(ctx context.Context, p *project.Project, jobs []*verify.Job) (outcome, error) {
	var found outcome
	var problems diag.List
	results, shrunk := []verifiedScenario{}, map[*contract.Contract]bool{}
	for _, job := range jobs {
		c, s := job.Contract, job.Scenario
		result := verifiedScenario{Contract: c.Name, Scenario: s.Name, File: s.Pos.File, Rows: len(s.Rows), Runs: len(s.Runs)}
		result.Passed = job.Err == nil && job.Mismatch == nil
		if _, placed := errors.AsType[diag.List](job.Err); placed {
			problems = append(problems, diag.From(job.Err)...)
		} else if job.Err != nil {
			problems = append(problems, diag.Errorf(placeOf(job), "cannot-verify", "scenario %s: %v", diag.Quote(s.Name), job.Err))
		} else if job.Mismatch != nil {
			failure := &verify.Failure{Mismatch: job.Mismatch}
			// One fault tends to fail many scenarios, so one of them is shrunk.
			if !shrunk[c] {
				var err error
				if failure, err = verify.Shrink(ctx, c, s, job.Mismatch, job.Open, shrinkPatience); err != nil {
					return found, err
				}
				result.Smallest, shrunk[c] = failure.Smallest, failure.Smallest != ""
			}
			found.Diagnostics = append(found.Diagnostics, describeFailure(p, job, failure))
		}
		results = append(results, result)
	}
	found.Text, found.Data = summariseScenarios(results), map[string]any{"scenarios": results}
	return found, problems.Sorted().Err()
}

// placeOf returns the run that went wrong, or for a derived scenario its contract.
func placeOf(job *verify.Job) diag.Pos {
	switch {
	case job.Scenario.Pos.File == "":
		return diag.Pos{File: job.Contract.File}
	case job.Mismatch == nil:
		return job.Scenario.Pos
	}
	return job.Scenario.Runs[job.Mismatch.Run-1].Pos
}

func describeFailure(p *project.Project, job *verify.Job, failure *verify.Failure) diag.Diagnostic {
	d := diag.Errorf(placeOf(job), "mismatch", "scenario %s, %s", diag.Quote(job.Scenario.Name), failure.Summary())
	d.Detail = failure.Detail()
	switch {
	case failure.Expected:
		d.Rule, d.Hint = "unexpected-result", "the generated files agree with the rules here, so correct either the contract or the expected values"
	case failure.Smallest != "":
		d.Hint = fmt.Sprintf("if `tidemark diff` shows changes, run `tidemark generate`; otherwise save the scenario in %s and report it",
			path.Join(p.Settings.FixturesDir, "scenarios"))
	}
	return d
}

func summariseScenarios(results []verifiedScenario) string {
	var text strings.Builder
	var scenarios, runs, failed int
	for i, result := range results {
		if scenarios, runs = scenarios+1, runs+result.Runs; !result.Passed {
			failed++
		}
		if i+1 < len(results) && results[i+1].Contract == result.Contract {
			continue
		}
		if failed == 0 {
			fmt.Fprintf(&text, "%s: exact in %s, %s\n", result.Contract, count(scenarios, "scenario"), count(runs, "run"))
		} else {
			fmt.Fprintf(&text, "%s: %d of %s failed\n", result.Contract, failed, count(scenarios, "scenario"))
		}
		scenarios, runs, failed = 0, 0, 0
	}
	if len(results) == 0 {
		return "There is no contract to verify.\n"
	}
	return text.String()
}

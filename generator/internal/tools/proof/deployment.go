package proof

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/breaking"
)

// trial is the deployment of one contract's files over tables that the base has
// built. It is also an entry in the JSON result of check.
type trial struct {
	Contract string `json:"contract"`
	// Base is "committed" for the base's own files, or "generated" from its contract.
	Base   string `json:"base"`
	Runs   int    `json:"runs"`
	Passed bool   `json:"passed"`
	// NotTried says why the deployment cannot be played.
	NotTried string `json:"not_tried"`

	pos  diag.Pos
	jobs []*verify.Job
}

// verdict says in a phrase how the trial went.
func (t *trial) verdict() string {
	files := map[string]string{"committed": "the base's files", "generated": "files generated from the base's contract"}[t.Base]
	switch {
	case t.NotTried != "":
		return "the deployment was not tried, because " + t.NotTried
	case t.Passed:
		return fmt.Sprintf("exact in %s across the deployment, on tables built with %s", diag.Count(t.Runs, "run"), files)
	}
	return "the deployment failed, on tables built with " + files
}

// TryDeployments builds each contract's tables as the base does, deploys the files
// on disk over them, and holds the runs that follow to the reference evaluator. It also
// returns a phrase for how each contract's trial went.
func TryDeployments(ctx context.Context, p *project.Project, contracts []*contract.Contract, against string, progress Progress,
) (found Report, verdicts map[string]string, err error) {
	trials, err := planTrials(ctx, p, contracts, against)
	if err != nil {
		return found, nil, err
	}
	var jobs []*verify.Job
	for _, t := range trials {
		jobs = append(jobs, t.jobs...)
	}
	verify.PlayAll(ctx, jobs, func(done float64) { progress("trying "+diag.Count(len(trials), "deployment"), done) })
	if ctx.Err() != nil {
		return found, nil, context.Cause(ctx)
	}
	found.Data, verdicts = trials, map[string]string{}
	for _, t := range trials {
		problems, err := t.judge(ctx)
		if err != nil {
			return found, nil, err
		}
		found.Diagnostics, verdicts[t.Contract] = append(found.Diagnostics, problems...), t.verdict()
		found.Text += t.Contract + ": " + t.verdict() + "\n"
	}
	return found, verdicts, nil
}

func planTrials(ctx context.Context, p *project.Project, contracts []*contract.Contract, against string) ([]*trial, error) {
	var names []string
	for _, k := range contracts {
		names = append(names, k.Name)
	}
	trials := []*trial{}
	deployed, err := breaking.LoadDeployed(ctx, p, against, names)
	if err != nil {
		return trials, nil //nolint:nilerr // the next step, breaking, reports a base that cannot be read
	}
	paths, err := pathsByOwner(p, contracts)
	if err != nil {
		return nil, err
	}
	for _, k := range contracts {
		files, err := dbt.ReadFiles(p.Dir, slices.Concat(paths[nil], paths[k]), nil)
		if err != nil {
			return nil, err
		}
		base, exists := deployed[k.Name]
		if !exists {
			continue
		}
		// A changed kind: sql model replaces its whole table, so what the base stored there is of no account.
		generate.DropSQLModels(k, files)
		generate.DropSQLModels(base.Contract, base.Committed)
		generate.DropSQLModels(base.Contract, base.Generated)
		if k, base.Contract = k.WithoutSQL(), base.Contract.WithoutSQL(); changesFiles(base, files) {
			t := &trial{Contract: k.Name, pos: k.At("name")}
			if err := t.plan(ctx, p, base, k, files); err != nil {
				return nil, err
			}
			trials = append(trials, t)
		}
	}
	return trials, nil
}

// changesFiles reports whether any model or macro differs from the base's.
func changesFiles(base breaking.Deployed, files map[string]string) bool {
	before := base.Committed
	if before == nil {
		before = base.Generated
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(file string) bool {
		now, kept := files[file]
		return strings.HasSuffix(file, ".sql") && now != before[file] && (kept || base.Format1)
	})
}

func (t *trial) plan(ctx context.Context, p *project.Project, base breaking.Deployed, c *contract.Contract, files map[string]string) error {
	if breaking.MovesIntake(base.Contract, c) {
		t.NotTried = "the intake is a new table"
		return nil
	}
	changed, err := versionOf(p, "the changed files", c, files)
	if err != nil {
		return err
	}
	if _, err := scenario.SharedColumns(&scenario.Version{Contract: base.Contract}, changed); err != nil {
		t.NotTried = err.Error()
		return nil //nolint:nilerr // it is the reason
	}
	playFrom := func(files map[string]string, format1 bool) error {
		files = maps.Clone(files)
		files[dbt.ProjectFile] = changed.Files[dbt.ProjectFile]
		built, err := versionOf(p, "the base's files", base.Contract, files)
		if err != nil {
			return err
		}
		scenarios, err := derive.Deployments(built, changed, format1, Defaults.Seed)
		t.jobs = nil
		for _, s := range scenarios {
			t.jobs = append(t.jobs, &verify.Job{Contract: base.Contract, Scenario: s, Open: embeddedOpener(built.Files)})
		}
		return err
	}
	if t.Base = "committed"; base.Committed != nil && playFrom(base.Committed, base.Format1) == nil && t.baseIsSound(ctx) {
		return nil
	}
	t.Base = "generated"
	return playFrom(base.Generated, false)
}

// baseIsSound reports whether the base's files follow the base's contract up to the
// deployment. If they were out of date there, that is no fault of the change.
func (t *trial) baseIsSound(ctx context.Context) bool {
	job := t.jobs[len(t.jobs)-1]
	before := *job.Scenario
	before.Runs = before.Runs[:slices.IndexFunc(before.Runs, func(run scenario.Run) bool { return run.Deploy != nil })]
	mismatch, err := verify.Play(ctx, job.Contract, &before, job.Open)
	return mismatch == nil && err == nil
}

// judge notes how the jobs went, and describes the first that failed.
func (t *trial) judge(ctx context.Context) (diag.List, error) {
	for _, job := range t.jobs {
		t.Runs += len(job.Scenario.Runs)
	}
	for _, job := range t.jobs {
		name := diag.Quote(job.Scenario.Name)
		if job.Err != nil {
			return nil, diag.List{diag.Errorf(t.pos, "cannot-verify", "scenario %s: %v", name, job.Err)}
		} else if job.Mismatch == nil {
			continue
		}
		failure, err := verify.Shrink(ctx, job.Contract, job.Scenario, job.Mismatch, job.Open, shrinkPatience)
		d := diag.Errorf(t.pos, "deployment-mismatch", "%s: scenario %s, %s", t.Contract, name, failure.Summary())
		d.Detail = failure.Detail()
		return diag.List{d.WithHint("deploy the change in smaller steps or with a full refresh, and report this with both versions of the contract")}, err
	}
	t.Passed = t.NotTried == ""
	return nil, nil
}

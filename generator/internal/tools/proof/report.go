package proof

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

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

// reportJobs adds the jobs' findings to those already made in the user's selects.
func reportJobs(ctx context.Context, p *project.Project, jobs []*verify.Job, inSelects diag.List) (Report, error) {
	found := Report{Diagnostics: inSelects}
	var problems diag.List
	results, shrunk := []verifiedScenario{}, map[string]bool{}
	for _, job := range jobs {
		c, s := job.Contract, job.Scenario
		result := verifiedScenario{Contract: c.Name, Scenario: s.Name, File: s.Pos.File, Rows: len(s.Rows), Runs: len(s.Runs)}
		result.Passed = job.Err == nil && job.Mismatch == nil
		switch _, placed := errors.AsType[diag.List](job.Err); {
		case placed:
			problems = append(problems, diag.From(job.Err)...)
		case job.Err != nil:
			problems = append(problems, diag.Errorf(placeOf(job), "cannot-verify", "scenario %s: %v", diag.Quote(s.Name), job.Err))
		case job.Mismatch != nil && job.Mismatch.InSelect != nil:
			fault := *job.Mismatch.InSelect
			if !slices.ContainsFunc(found.Diagnostics, func(d diag.Diagnostic) bool { return d.Pos == fault.Pos && d.Rule == fault.Rule }) {
				found.Diagnostics = append(found.Diagnostics, fault)
			}
		case job.Mismatch != nil:
			failure := &verify.Failure{Mismatch: job.Mismatch}
			// One fault tends to fail many scenarios, so one of them is shrunk.
			if !shrunk[c.Name] {
				var err error
				if failure, err = verify.Shrink(ctx, c, s, job.Mismatch, job.Open, shrinkPatience); err != nil {
					return found, err
				}
				result.Smallest, shrunk[c.Name] = failure.Smallest, failure.Smallest != ""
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
			fmt.Fprintf(&text, "%s: exact in %s, %s\n", result.Contract, diag.Count(scenarios, "scenario"), diag.Count(runs, "run"))
		} else {
			fmt.Fprintf(&text, "%s: %d of %s failed\n", result.Contract, failed, diag.Count(scenarios, "scenario"))
		}
		scenarios, runs, failed = 0, 0, 0
	}
	if len(results) == 0 {
		return "There is no contract to verify.\n"
	}
	return text.String()
}

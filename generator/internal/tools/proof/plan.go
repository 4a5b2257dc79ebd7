// Package proof chooses the scenarios for a project's contracts, plays them on the files as
// they are on disk, and reports what differs from the rules.
package proof

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/verify"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/breaking"
)

const (
	runsPerRandomScenario = 8
	shrinkPatience        = 15 * time.Second
)

// Options chooses the scenarios.
type Options struct {
	Seed   uint64
	Random uint16
	Only   string
	// against, if set, is a base. A contract is left out if all its files are the same there.
	Against string
}

// Report is what was found, for people and as the result of --format json.
type Report struct {
	Diagnostics diag.List
	Text        string
	Data        any
}

// Progress is told what is under way, and the share of it that is done.
type Progress func(stage string, done float64)

// Defaults plays the project's own scenarios and the derived ones.
var Defaults = Options{Seed: 1}

// Verify plays the scenarios of the selected contracts.
func (o Options) Verify(ctx context.Context, p *project.Project, selected []*contract.Contract, progress Progress) (Report, error) {
	own, err := scenario.Load(p.Dir, path.Join(p.Settings.FixturesDir, "scenarios"), p.Contracts)
	if err != nil {
		return Report{}, err
	}
	paths, err := pathsByOwner(p, selected)
	if err != nil {
		return Report{}, err
	}
	if err := embedded.CapProcessMemory(); err != nil {
		return Report{}, err
	}
	var unaffected []*contract.Contract
	if o.Against != "" {
		unaffected = breaking.Unaffected(ctx, p, o.Against, selected, paths)
	}
	var jobs []*verify.Job
	var names []string
	var inSelects diag.List
	for _, c := range selected {
		if slices.Contains(unaffected, c) {
			continue
		}
		open, models, err := openFromDisk(p, c, slices.Concat(paths[nil], paths[c]))
		if err != nil {
			return Report{}, err
		}
		alone := c.WithoutSQL()
		scenarios := slices.DeleteFunc(slices.Clone(own), func(s *scenario.Scenario) bool { return s.Contract != c.Name || s.WithSelects })
		scenarios = append(scenarios, derive.Scenarios(alone, models, o.Seed)...)
		for i := range uint64(o.Random) {
			scenarios = append(scenarios, derive.Random(alone, models, o.Seed+i, runsPerRandomScenario))
		}
		for _, s := range scenarios {
			if names = append(names, s.Name); strings.Contains(s.Name, o.Only) {
				jobs = append(jobs, &verify.Job{Contract: alone, Scenario: s, Open: open})
			}
		}
		if alone != c {
			planned, err := o.planSelects(ctx, p, c, paths, own)
			if err != nil {
				return Report{}, err
			}
			jobs, names, inSelects = append(jobs, planned.jobs...), append(names, planned.names...), append(inSelects, planned.found...)
		}
	}
	if len(jobs) == 0 && o.Only != "" && !inSelects.HasErrors() {
		slices.Sort(names)
		return Report{}, diag.List{diag.Errorf(diag.Pos{}, "usage", "no scenario's name contains %s", diag.Quote(o.Only)).
			WithHint(diag.Suggest(o.Only, slices.Compact(names)))}
	}
	verify.PlayAll(ctx, jobs, func(done float64) { progress("verifying "+diag.Count(len(jobs), "scenario"), done) })
	if ctx.Err() != nil {
		return Report{}, context.Cause(ctx)
	}
	found, err := reportJobs(ctx, p, jobs, inSelects)
	return o.withUnaffected(found, unaffected), err
}

// withUnaffected adds to a report the contracts that were passed over.
func (o Options) withUnaffected(found Report, unaffected []*contract.Contract) Report {
	data, reported := found.Data.(map[string]any)
	if !reported || len(unaffected) == 0 {
		return found
	}
	var names []string
	for _, c := range unaffected {
		names = append(names, c.Name)
	}
	data["unaffected"] = names
	passedOver := "Not verified, because nothing of theirs differs from " + o.Against + ": " + strings.Join(names, ", ") + "."
	found.Text = strings.TrimSpace(strings.TrimSpace(found.Text) + "\n" + passedOver)
	return found
}

// pathsByOwner returns the paths of the files that the selected contracts need, by contract,
// and under nil the shared ones. Macros that only others call may not have been generated.
func pathsByOwner(p *project.Project, selected []*contract.Contract) (map[*contract.Contract][]string, error) {
	p = project.NarrowedTo(p, selected)
	files, err := generate.Files(p)
	paths := map[*contract.Contract][]string{}
	for file := range files {
		owner := generate.Owner(p, file)
		paths[owner] = append(paths[owner], file)
	}
	return paths, err
}

// openFromDisk returns a way to run those of a contract's files that need no other
// contract, and the names of their models.
func openFromDisk(p *project.Project, c *contract.Contract, paths []string) (verify.Opener, []string, error) {
	files, err := dbt.ReadFiles(p.Dir, paths, nil)
	if err != nil {
		// Before the first generate every file is missing, and one says as much as all.
		return nil, nil, diag.From(err)[:1]
	}
	generate.DropSQLModels(c, files)
	version, err := versionOf(p, "", c, files)
	if err != nil {
		return nil, nil, err
	}
	return embeddedOpener(files), version.Models, nil
}

func embeddedOpener(files map[string]string) verify.Opener {
	return func() (target.Target, error) {
		return embedded.Open(files, embedded.Autocommit(), embedded.WithoutOptimizer())
	}
}

// versionOf adds to a contract's files a stand-in for each hand-written consumer, and lists their models.
func versionOf(p *project.Project, name string, c *contract.Contract, files map[string]string) (*scenario.Version, error) {
	addStandIns(p, c, files)
	t, err := embeddedOpener(files)()
	if errors.Is(err, embedded.ErrNeedsFullBuild) {
		return nil, diag.List{diag.Errorf(diag.Pos{}, "needs-full-build", "verify needs the full build of tidemark, which has DuckDB in it").
			WithHint("this one was built without cgo; install a full release, or build with CGO_ENABLED=1 and a C compiler")}
	} else if err != nil {
		return nil, err
	}
	version := &scenario.Version{Name: name, Contract: c, Files: files, Models: t.Models()}
	return version, t.Close()
}

func addStandIns(p *project.Project, c *contract.Contract, files map[string]string) {
	for _, batch := range c.ModelsOfKind(contract.Batch) {
		for _, consumer := range batch.Consumers {
			if c.Model(consumer) == nil {
				files[path.Join(p.Settings.ModelsDir, consumer+".sql")] = verify.StandIn(batch)
			}
		}
	}
}

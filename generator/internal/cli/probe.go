package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/probe"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

type probeFlags struct {
	contracts                     []string
	warehouse, vars, replay, save string
}

func (a *app) probeCommand() *cobra.Command {
	var flags probeFlags
	command := &cobra.Command{
		Use:   "probe MODEL",
		Short: "Look for faults in a hand-written incremental model",
		Long: "probe feeds late, repeated and corrected rows, made from the contracts of a model's sources,\n" +
			"through the model and its ancestors on DuckDB, run after run, and compares it with its own\n" +
			"full refresh. It changes nothing in the project, and opens no profile and no warehouse.",
		Args: cobra.ExactArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) (outcome, error) {
			options, err := a.probeOptions(flags, args[0])
			if err != nil {
				return outcome{}, err
			}
			progress := a.newProgress()
			defer progress.clear()
			options.Progress = func(stage string) { progress.show(stage, 0) }
			report, err := probe.Run(ctx, options)
			if ctx.Err() != nil {
				return outcome{}, context.Cause(ctx)
			} else if err != nil {
				return outcome{}, err
			}
			saved, err := saveScenarios(report, flags)
			return outcome{Diagnostics: report.Diagnostics(), Text: report.Account() + saved, Data: report}, err
		}),
	}
	command.Flags().StringArrayVar(&flags.contracts, "contract", nil, "a contract outside the project's folder of contracts; may be repeated")
	command.Flags().StringVar(&flags.warehouse, "warehouse", "", "whose SQL the model is (default: DuckDB's if that runs, else the first in tidemark.yml)")
	command.Flags().StringVar(&flags.vars, "vars", "", "vars for every run, in YAML, as for dbt")
	command.Flags().StringVar(&flags.save, "save", "", "write each finding's scenario into this folder")
	command.Flags().StringVar(&flags.replay, "scenario", "", "judge only this scenario file")
	completeFlag(command, "warehouse", project.Warehouses)
	return command
}

func (a *app) probeOptions(flags probeFlags, model string) (o probe.Options, err error) {
	o = probe.Options{Model: strings.TrimSuffix(filepath.Base(model), ".sql"), Warehouse: flags.warehouse}
	if flags.warehouse != "" {
		if err := oneOf("--warehouse", flags.warehouse, project.Warehouses); err != nil {
			return o, err
		}
	}
	if flags.vars != "" {
		vars, problems := yamldoc.Parse("--vars", []byte(flags.vars))
		if o.Vars, _ = vars.Plain().(map[string]any); o.Vars == nil || problems.HasErrors() {
			return o, diag.List{diag.Errorf(diag.Pos{}, "usage", "--vars takes a YAML map, such as '{start_date: 2024-01-01}'")}
		}
	}
	// Nothing is generated, so a contract's names may well be those of the project's own models.
	if o.Project, err = project.LoadContracts(os.DirFS(a.dir())); err != nil {
		return o, err
	}
	o.Project.Dir = a.dir()
	for _, file := range flags.contracts {
		data, err := readNamedFile(file)
		if err != nil {
			return o, err
		}
		c, problems := contract.Parse(file, data, o.Project.Defaults)
		if problems.HasErrors() {
			return o, problems
		}
		o.Contracts = append(o.Contracts, c)
	}
	for _, c := range o.Project.Contracts {
		if !slices.ContainsFunc(o.Contracts, func(named *contract.Contract) bool { return named.Name == c.Name }) {
			o.Contracts = append(o.Contracts, c)
		}
	}
	if flags.replay == "" {
		return o, nil
	}
	data, err := readNamedFile(flags.replay)
	if err != nil {
		return o, err
	}
	var problems diag.List
	o.Replay, problems = scenario.Parse(".", filepath.ToSlash(flags.replay), data, o.Contracts)
	return o, problems.Err()
}

func readNamedFile(file string) ([]byte, error) {
	data, err := yamldoc.ReadFS(os.DirFS(filepath.Dir(file)), filepath.Base(file))
	if err != nil {
		return nil, diag.List{diag.Errorf(diag.Pos{File: file}, "cannot-read", "%v", diag.WithoutPath(err))}
	}
	return data, nil
}

// saveScenarios writes the findings' scenarios if that was asked for, and says how to replay them.
func saveScenarios(report *probe.Report, flags probeFlags) (text string, err error) {
	if len(report.Findings) == 0 || flags.replay != "" && flags.save == "" {
		return "", nil
	} else if flags.save == "" {
		return "Add --save DIR to keep the scenarios, and --scenario FILE to replay one.\n", nil
	}
	if err := os.MkdirAll(flags.save, 0o777); err != nil {
		return "", err
	}
	text = "Saved, to replay with --scenario:\n"
	for _, finding := range report.Findings {
		file := filepath.Join(flags.save, report.Model+"_"+strings.ReplaceAll(finding.Rule, "-", "_")+".yml")
		if err := os.WriteFile(file, []byte(finding.Scenario), 0o666); err != nil {
			return "", err
		}
		text += fmt.Sprintf("  %s\n", file)
	}
	return text, nil
}

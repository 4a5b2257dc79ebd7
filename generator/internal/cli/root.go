// Package cli is the tidemark command. Each subcommand is one file with a
// constructor that rootCommand lists, and an action that returns an outcome.
package cli

import (
	"context"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// The exit codes.
const (
	exitClean     = 0
	exitFindings  = 1
	exitCannotRun = 2
)

var formats = []string{"text", "json", "github"}

// version is set by the linker in a release.
var version string

// app is one run of the command.
type app struct {
	stdout, stderr io.Writer
	projectDir     string
	format         string
	outcome        *outcome // nil if no action ran, as for --help
}

// outcome is what a command found. An error among its diagnostics is exit 1.
type outcome struct {
	Diagnostics diag.List
	Text        string // printed after the diagnostics, except as JSON
	Data        any    // the "result" of --format json
}

// action is the body of a command. Its error, which may be a diag.List, is exit 2.
type action func(ctx context.Context, args []string) (outcome, error)

// Run runs the command line and returns its exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, stderr: stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if a.outcome == nil {
		if err == nil {
			return exitClean
		}
		a.outcome = &outcome{}
		message := strings.Join(strings.Fields(err.Error()), " ")
		err = diag.List{diag.Errorf(diag.Pos{}, "usage", "%s", message).WithHint("see `" + command.CommandPath() + " --help`")}
	}
	return a.report(command.Name(), *a.outcome, err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tidemark",
		Short: "Turn contracts into dbt models that stay exact when rows arrive late, twice or broken",
		Long: "tidemark turns a YAML contract for an event table into dbt models that stay exact when rows\n" +
			"arrive late, twice or broken, and proves it before anything reaches a warehouse.\n\n" +
			"Exit codes: 0 clean, 1 findings, 2 could not run.",
		Version:           buildVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return oneOf("--format", a.format, formats) },
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVar(&a.projectDir, "project-dir", "", "the dbt project (default: the nearest one, from here upwards)")
	root.PersistentFlags().StringVar(&a.format, "format", "text", "how to print: text, json or github")
	completeFlag(root, "format", formats)
	cobra.CheckErr(root.MarkPersistentFlagDirname("project-dir"))
	for _, command := range []func() *cobra.Command{
		a.generateCommand,
		a.diffCommand,
		a.checkCommand,
		a.ejectCommand,
		a.compileCommand,
		a.verifyCommand,
		a.probeCommand,
		a.breakingCommand,
		a.simulateCommand,
		a.initCommand,
		a.validateCommand,
		a.importCommand,
		a.exportCommand,
		a.schemaCommand,
	} {
		root.AddCommand(command())
	}
	return root
}

// run makes an action the RunE of a command.
func (a *app) run(do action) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		found, err := do(command.Context(), args)
		a.outcome = &found
		return err
	}
}

// dir returns the project's folder.
func (a *app) dir() string {
	if a.projectDir == "" {
		a.projectDir = project.Find()
	}
	return a.projectDir
}

// load reads the project, and picks the named contracts or else all of them.
func (a *app) load(names []string) (*project.Project, []*contract.Contract, error) {
	p, err := project.Load(a.dir())
	if err != nil {
		return nil, nil, err
	}
	selected, err := p.Select(names)
	return p, selected, err
}

// completeContracts is the ValidArgsFunction of a command that takes contracts.
func (a *app) completeContracts(_ *cobra.Command, given []string, _ string) ([]string, cobra.ShellCompDirective) {
	_, contracts, err := a.load(nil)
	if err != nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	var names []string
	for _, c := range contracts {
		if !slices.Contains(given, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeFlag(command *cobra.Command, flag string, words []string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// oneOf refuses a flag's value that is not among the words.
func oneOf(flag, value string, words []string) error {
	if slices.Contains(words, value) {
		return nil
	}
	return diag.List{diag.Errorf(diag.Pos{}, "usage", "%s takes one of %s, not %s", flag, strings.Join(words, ", "), diag.Quote(value))}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok && info.Main.Version != "" {
		return info.Main.Version
	} else if version == "" {
		return "(devel)"
	}
	return version
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/datafile"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/validate"
)

var dataExtension = regexp.MustCompile(`(?i)\.(csv|tsv|jsonl|ndjson|parquet|gz)$`)

type validateFlags struct{ rejected, now, encoding string }

func (a *app) validateCommand() *cobra.Command {
	var flags validateFlags
	command := &cobra.Command{
		Use:   "validate CONTRACT FILE",
		Short: "Sort a data file's rows into accepted, quarantined and duplicate",
		Long: "Judges a CSV, JSON Lines or Parquet file as the generated models would, with no warehouse.\n" +
			"CONTRACT is a name in the project, or a contract's file, which needs no project.",
		Example: "  tidemark validate purchase_events today.jsonl --rejected rejected.csv",
		Args:    cobra.ExactArgs(2),
		ValidArgsFunction: func(command *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(given) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return a.completeContracts(command, given, typed)
		},
		RunE: a.run(func(ctx context.Context, args []string) (outcome, error) {
			return a.validateFile(ctx, args[0], args[1], flags)
		}),
	}
	command.Flags().StringVar(&flags.rejected, "rejected", "", "write the quarantined rows to this .csv or .jsonl `file`")
	command.Flags().StringVar(&flags.now, "now", "", "the `time` at which a file with no arrival column arrives (default: now)")
	encodingFlag(command.Flags(), &flags.encoding)
	return command
}

func encodingFlag(flags *pflag.FlagSet, encoding *string) {
	flags.StringVar(encoding, "encoding", "", "the `name` of the data file's encoding, such as shift_jis (default: UTF-8, or what a byte order mark says)")
}

func (a *app) validateFile(ctx context.Context, name, path string, flags validateFlags) (outcome, error) {
	options := validate.Options{Now: time.Now()}
	if flags.now != "" {
		now, err := contract.ParseValue(contract.Timestamp, flags.now)
		if err != nil {
			return outcome{}, fmt.Errorf("--now: %w", err)
		}
		options.Now = now.(time.Time)
	}
	if dataExtension.MatchString(name) {
		return outcome{}, fmt.Errorf("the contract comes first, and then the data file: tidemark validate CONTRACT %s", name)
	}
	c, _, err := a.oneContract(name)
	if err != nil {
		return outcome{}, err
	}
	file, err := datafile.Open(path, datafile.Options{Encoding: flags.encoding, Contract: c})
	if err != nil {
		return outcome{}, err
	}
	defer file.Close()
	if flags.rejected != "" {
		if options.Rejected, err = validate.CreateRejected(flags.rejected, path, c); err != nil {
			return outcome{}, err
		}
		defer onInterrupt(options.Rejected.Discard)()
		defer options.Rejected.Discard()
	}
	progress := a.newProgress()
	defer progress.clear()
	options.Progress = func(rows int64, share float64) { progress.show(humanize.Comma(rows)+" rows", share) }
	if os.Getenv("GOGC") == "" {
		// The heap is nearly all keys, which live to the end: letting it double would waste half.
		debug.SetGCPercent(keysGCPercent)
	}
	report, err := validate.Run(ctx, c, file, options)
	if err != nil {
		return outcome{Diagnostics: file.Notes}, err
	}
	text := report.Summary()
	if options.Rejected != nil {
		if err := options.Rejected.Commit(); err != nil {
			return outcome{}, err
		}
		text += fmt.Sprintf("\nwrote %s to %s", diag.Count(int(report.Quarantined), "rejected row"), flags.rejected)
	}
	return outcome{Diagnostics: report.Diagnostics(), Text: text, Data: report}, nil
}

const keysGCPercent = 50

// oneContract loads a contract by its name in the project, or from a file that
// need not be in one. It also returns the contract as written, over its defaults.
func (a *app) oneContract(argument string) (*contract.Contract, *yamldoc.Node, error) {
	file, shown := argument, filepath.ToSlash(argument)
	var defaults *yamldoc.Node
	if info, err := os.Stat(argument); err != nil || info.IsDir() || filepath.Ext(argument) == "" {
		p, selected, err := a.load([]string{argument})
		if err != nil {
			if extension := strings.ToLower(filepath.Ext(argument)); extension == ".yml" || extension == ".yaml" {
				err = fmt.Errorf("there is no contract file %s", argument)
			}
			return nil, nil, err
		}
		file, shown, defaults = filepath.Join(p.Dir, selected[0].File), selected[0].File, p.Defaults
	} else if dir := cmp.Or(a.projectDir, projectAbove(argument)); dir != "" {
		p, err := project.LoadContracts(os.DirFS(dir))
		if err != nil {
			return nil, nil, err
		}
		defaults = p.Defaults
	}
	data, err := yamldoc.ReadFile(file)
	if err != nil {
		return nil, nil, err
	}
	c, problems := contract.Parse(shown, data, defaults)
	if c == nil {
		return nil, nil, problems
	}
	written, _ := yamldoc.Parse(shown, data)
	return c, yamldoc.Merge(defaults, written), nil
}

// projectAbove returns the project that a file lies in, or "".
func projectAbove(file string) string {
	dir, err := filepath.Abs(file)
	for err == nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		if _, err := os.Stat(filepath.Join(dir, project.DBTFile)); err == nil {
			return dir
		}
	}
	return ""
}

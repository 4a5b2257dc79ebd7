package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/datafile"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/draft"
)

type initFlags struct {
	draft.Choices
	sample, source, encoding string
}

// drafted is the JSON result of init and import.
type drafted struct {
	Contracts []*draft.Result `json:"contracts"`
	Created   []string        `json:"created"`
}

func (a *app) initCommand() *cobra.Command {
	var flags initFlags
	command := &cobra.Command{
		Use:   "init [NAME]",
		Short: "Draft a contract, from a sample file or a dbt source if given one",
		Long: "Drafts a commented contract and marks what it guessed. It never replaces a file.\n" +
			"In a folder with no dbt project it also writes a dbt_project.yml.",
		Example: "  tidemark init\n  tidemark init --from orders.csv --zone Asia/Tokyo\n  tidemark init --source shop.orders",
		Args:    cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) (outcome, error) {
			if len(args) == 1 && flags.sample == "" && filepath.Ext(args[0]) != "" {
				flags.sample = args[0] // a name cannot have a dot
			} else if len(args) == 1 {
				flags.Name = args[0]
			}
			return a.initContract(ctx, flags)
		}),
	}
	command.Flags().StringVar(&flags.sample, "from", "", "a CSV, JSON Lines or Parquet `file` of sample rows")
	command.Flags().StringVar(&flags.source, "source", "", "the dbt source to read, as `source.table`")
	command.Flags().StringVar(&flags.Ref, "ref", "", "the dbt `model` or seed to read, in place of a source")
	command.Flags().StringVar(&flags.Payload, "payload", "", "the source `column` that holds each event as JSON")
	encodingFlag(command.Flags(), &flags.encoding)
	roleFlags(command.Flags(), &flags.Choices)
	command.MarkFlagsMutuallyExclusive("source", "ref")
	return command
}

// roleFlags adds the flags that settle what a draft would otherwise guess.
func roleFlags(flags *pflag.FlagSet, choices *draft.Choices) {
	flags.StringSliceVar(&choices.Key, "key", nil, "the `fields` that identify a row, separated by commas")
	flags.StringVar(&choices.Event, "event", "", "the `field` that says when a row happened")
	flags.StringVar(&choices.Arrival, "arrival", "", "the source `column` that says when a row was loaded")
	flags.StringVar(&choices.Zone, "zone", "", "the time `zone` of days, such as Asia/Tokyo")
}

func (a *app) initContract(ctx context.Context, flags initFlags) (outcome, error) {
	if flags.source != "" {
		if flags.Source, flags.Table, _ = strings.Cut(flags.source, "."); flags.Source == "" || flags.Table == "" {
			return outcome{}, errors.New("--source takes a source and a table, such as shop.orders")
		}
	}
	destination, err := draft.OpenDestination(a.dir())
	if err != nil {
		return outcome{}, err
	}
	options := datafile.Options{Encoding: flags.encoding}
	if seed := destination.Own[strings.ToLower(flags.Ref)]; flags.sample == "" && filepath.Ext(seed) == ".csv" {
		flags.sample, options.Name = filepath.Join(destination.Dir, seed), seed
	}
	var sample, declared *draft.Table
	var notes diag.List
	if flags.sample != "" {
		if sample, err = readSample(flags, options); err != nil {
			return outcome{}, err
		}
		notes = sample.Notes
	}
	if (flags.source != "" || flags.Ref != "") && !destination.IsNew() {
		declared = draft.FromProject(destination.Project, flags.Choices)
		notes = append(notes, draft.Undeclared(destination.Project, flags.Choices)...)
	}
	result, err := draft.Compose(destination.Project, draft.Combine(sample, declared, flags.Choices), flags.Choices)
	if err != nil {
		return outcome{Diagnostics: notes}, err
	}
	var counts string
	// A pipe cannot be read a second time.
	if info, err := os.Stat(flags.sample); err == nil && info.Mode().IsRegular() {
		var findings diag.List
		counts, findings = result.Judge(ctx, flags.sample, options)
		notes = append(notes, findings...)
	}
	added, err := addDrafts(destination, notes, result)
	if err == nil && counts != "" {
		added.Text = "the sample, by this draft: " + counts + "\n" + added.Text
	}
	return added, err
}

func readSample(flags initFlags, options datafile.Options) (*draft.Table, error) {
	file, err := datafile.Open(flags.sample, options)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return draft.FromSample(file, flags.Payload)
}

func addDrafts(destination *draft.Destination, notes diag.List, results ...*draft.Result) (outcome, error) {
	created, err := destination.Add(results...)
	if err != nil {
		return outcome{}, err
	}
	var text strings.Builder
	for _, file := range created {
		fmt.Fprintf(&text, "created %s\n", file)
	}
	guesses, todos := 0, 0
	for _, result := range results {
		notes = slices.Concat(notes, result.Guesses, result.Todos)
		guesses, todos = guesses+len(result.Guesses), todos+len(result.Todos)
	}
	text.WriteString("next: ")
	if todos > 0 {
		fmt.Fprintf(&text, "fill in the %s marked TODO, ", diag.Count(todos, "line"))
	}
	if guesses > 0 {
		fmt.Fprintf(&text, "check the %s marked GUESS, then ", diag.Count(guesses, "line"))
	}
	text.WriteString("run `tidemark generate` and `tidemark check`")
	return outcome{Diagnostics: notes, Text: text.String(), Data: drafted{results, created}}, nil
}

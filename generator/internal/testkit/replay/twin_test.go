//go:build cgo && engines

package replay_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
)

// twin is real dbt, with the embedded runner doing the same beside it. A run is
// an error unless both leave the same results and tables, internal ones too.
type twin struct {
	*realdbt.Target
	embedded embedded.Target
	singular map[string]bool // the names of the files; the embedded runner has no generic tests
}

func openTwin(t *testing.T, files map[string]string) twin {
	t.Helper()
	dbt := realdbt.OpenForTest(t, duckDB, files)
	runner, err := embedded.Open(files)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = runner.Close() })
	singular := map[string]bool{}
	for file := range files {
		singular[strings.TrimSuffix(path.Base(file), ".sql")] = true
	}
	return twin{dbt, runner, singular}
}

func (w twin) Load(ctx context.Context, input target.Input) error {
	return errors.Join(w.Target.Load(ctx, input), w.embedded.Load(ctx, input))
}

func (w twin) Damage(ctx context.Context, damage target.Damage) error {
	return errors.Join(w.Target.Damage(ctx, damage), w.embedded.(target.Damageable).Damage(ctx, damage))
}

func (w twin) Run(ctx context.Context, invocation target.Invocation) (target.Result, error) {
	want, err := w.Target.Run(ctx, invocation)
	got, embeddedErr := w.embedded.Run(ctx, invocation)
	if err := errors.Join(err, embeddedErr); err != nil {
		return want, err
	}
	if diff := cmp.Diff(w.summary(invocation, want), w.summary(invocation, got)); diff != "" {
		return want, fmt.Errorf("the results differ (-dbt +embedded):\n%s", diff)
	}
	for _, model := range want.Built {
		if err := w.compare(ctx, model); err != nil {
			return want, err
		}
	}
	return want, nil
}

func (w twin) summary(invocation target.Invocation, result target.Result) []string {
	// A model that is made to fail has been compiled by dbt, and not by the embedded runner.
	logged := slices.DeleteFunc(slices.Clone(result.Log), func(line string) bool {
		model, _, _ := strings.Cut(line, ":")
		return slices.Contains(invocation.Skip, model)
	})
	var lines []string
	for label, names := range map[string][]string{
		"built ": result.Built, "failed ": slices.Collect(maps.Keys(result.Errors)), "logged ": logged,
	} {
		for _, name := range names {
			lines = append(lines, label+name)
		}
	}
	for _, test := range result.Tests {
		if w.singular[test.Name] {
			lines = append(lines, fmt.Sprintln(test.Name, test.Severity, slices.Sorted(slices.Values(test.Messages))))
		}
	}
	slices.Sort(lines)
	return lines
}

func (w twin) compare(ctx context.Context, model string) error {
	described, err := w.embedded.Query(ctx, "select column_name, data_type from information_schema.columns "+
		"where table_name = '"+model+"' order by ordinal_position")
	if err != nil {
		return err
	}
	var columns []target.Column
	for _, row := range described.Values {
		kind, known := columnTypes[strings.Split(row[1].(string), "(")[0]]
		if !known {
			return fmt.Errorf("%s.%s has the unexpected type %s", model, row[0], row[1])
		}
		columns = append(columns, target.Column{Name: row[0].(string), Type: kind})
	}
	want, err := w.Read(ctx, model, columns)
	got, embeddedErr := w.embedded.Read(ctx, model, columns)
	if err := errors.Join(err, embeddedErr); err != nil {
		return err
	}
	if diff := cmp.Diff(spell(columns, want), spell(columns, got)); diff != "" {
		return fmt.Errorf("%s differs (-dbt +embedded):\n%s", model, diff)
	}
	return nil
}

var columnTypes = map[string]target.Type{
	"VARCHAR": "string", "JSON": "json", "INTEGER": "integer", "BIGINT": "integer", "HUGEINT": "decimal", "DECIMAL": "decimal",
	"DOUBLE": "float", "BOOLEAN": "boolean", "DATE": "date", "TIMESTAMP": "datetime", "TIMESTAMP WITH TIME ZONE": "timestamp",
}

// invocationID is all or, in a batch's mark and the intake's runs, the start of the id of a dbt command.
var invocationID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{8}\.[0-9a-f]{4}:| [0-9a-f]{8} [0-9a-f]{12}( part)?$|"[0-9a-f]{8}"`)

// spell gives each _version a line of its own, since any row of a day may carry it.
func spell(columns []target.Column, rows []target.Row) []string {
	var lines []string
	for _, row := range rows {
		var cells []string
		for i, column := range columns {
			cell := invocationID.ReplaceAllString(fmt.Sprint(column.Name, "=", row[i]), "ID")
			if column.Name == "_version" {
				lines = append(lines, cell)
			} else {
				cells = append(cells, cell)
			}
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	slices.Sort(lines)
	return lines
}

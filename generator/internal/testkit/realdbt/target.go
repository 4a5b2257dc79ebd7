package realdbt

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/running/pyserver"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Target is a dbt project with a fresh schema of its own.
type Target struct {
	// CommandLine makes every dbt command a new process, as in production.
	CommandLine bool
	// ModelSettings is what dbt_project.yml sets for all models from the next
	// SetFiles on, as the entries of a YAML flow map: "+schema: ci".
	ModelSettings string

	warehouse  *Warehouse
	driver     *driver
	schema     string
	nodes      []node // each after those that it reads
	parsedVars map[string]any
	loaded     map[string]target.Input // by relation
	schemas    map[string]bool         // those that Close drops
}

var _ target.Target = (*Target)(nil)

// Open parses the files, whose paths start with models/, macros/ or tests/.
func Open(ctx context.Context, w *Warehouse, files map[string]string) (*Target, error) {
	d, err := w.acquire()
	if err != nil {
		return nil, err
	}
	t := &Target{
		warehouse: w, driver: d, schema: "t" + strings.ToLower(rand.Text()[:10]),
		loaded: map[string]target.Input{}, schemas: map[string]bool{},
	}
	if err := t.SetFiles(ctx, files); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Dir is the project's folder. dbt's artifacts are in its target folder.
func (t *Target) Dir() string { return filepath.Join(t.driver.Dir, t.schema) }

// SetFiles replaces the project's files and keeps its tables, as a deployment does.
func (t *Target) SetFiles(ctx context.Context, files map[string]string) error {
	output := map[string]any{"schema": t.schema, "threads": 1}
	maps.Copy(output, t.warehouse.Profile(t.driver.Dir, t.schema))
	project, err := projectFiles(files, t.ModelSettings, t.schema, output)
	if err != nil {
		return err
	}
	if err := WriteFiles(t.Dir(), project); err != nil {
		return err
	}
	t.parsedVars = nil
	return t.parse(ctx, nil)
}

// parse reads the project again if the vars changed. The time of the run does
// not count: it changes on every run, and no config may depend on it.
func (t *Target) parse(ctx context.Context, vars map[string]any) error {
	lasting := map[string]any{}
	maps.Copy(lasting, vars)
	delete(lasting, "tidemark_now")
	if reflect.DeepEqual(lasting, t.parsedVars) {
		return nil
	}
	flags, err := t.flags(vars)
	if err != nil {
		return err
	}
	answer, err := t.driver.Call(ctx, pyserver.Request{"op": "parse", "args": append(flags, quiet...)})
	if err != nil {
		t.parsedVars = nil
		return fmt.Errorf("dbt parse: %w", err)
	}
	t.nodes, t.parsedVars = answer.Nodes, lasting
	return nil
}

// Models lists the names of the models, each after those that it reads.
func (t *Target) Models() []string {
	var names []string
	for _, n := range t.nodes {
		if n.Kind == "model" {
			names = append(names, n.Name)
		}
	}
	return names
}

// Relation returns the SQL name of source(source, name), or of ref(name).
func (t *Target) Relation(source, name string) (string, error) {
	n, err := t.find(source, name)
	return n.Relation, err
}

func (t *Target) find(source, name string) (node, error) {
	for _, n := range t.nodes {
		if n.Kind != "test" && n.Source == source && n.Name == name {
			return n, nil
		}
	}
	return node{}, fmt.Errorf("the project has no relation %s", strings.TrimPrefix(source+"."+name, "."))
}

// Load creates the input, or replaces it.
func (t *Target) Load(ctx context.Context, input target.Input) error {
	n, err := t.find(input.Source, input.Name)
	if err != nil {
		return err
	}
	var statements []string
	if !t.schemas[n.Schema] {
		statements = append(statements, "create schema if not exists "+n.Schema)
		t.schemas[n.Schema] = true
	}
	// Most loads only add rows, and statements are slow on some engines.
	dialect, before, added := &t.warehouse.Dialect, t.loaded[n.Relation], input
	switch sameColumns := reflect.DeepEqual(before.Columns, input.Columns); {
	case sameColumns && len(before.Rows) <= len(input.Rows) &&
		slices.EqualFunc(before.Rows, input.Rows[:len(before.Rows)], func(a, b target.Row) bool { return reflect.DeepEqual(a, b) }):
		added.Rows = input.Rows[len(before.Rows):]
	case sameColumns && dialect.ViewsHoldTables:
		statements = append(statements, "delete from "+n.Relation)
	default:
		statements = append(statements, dialect.createStatements(n.Relation, input)...)
	}
	delete(t.loaded, n.Relation)
	for _, sql := range append(statements, dialect.insertStatements(n.Relation, added)...) {
		if err := t.Exec(ctx, sql); err != nil {
			return fmt.Errorf("loading %s: %w", input.Name, err)
		}
	}
	input.Rows = slices.Clone(input.Rows)
	for i, row := range input.Rows {
		input.Rows[i] = slices.Clone(row)
	}
	t.loaded[n.Relation] = input
	return nil
}

// Exec runs a statement that returns no rows.
func (t *Target) Exec(ctx context.Context, sql string) error {
	_, err := t.driver.Call(ctx, pyserver.Request{"op": "query", "sql": sql, "fetch": false})
	return err
}

// Read returns the named columns of a model's rows, in any order.
func (t *Target) Read(ctx context.Context, model string, columns []target.Column) ([]target.Row, error) {
	relation, err := t.Relation("", model)
	if err != nil {
		return nil, err
	}
	sql := t.warehouse.Dialect.selectStatement(relation, columns)
	answer, err := t.driver.Call(ctx, pyserver.Request{"op": "query", "sql": sql, "fetch": true})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", model, err)
	}
	rows := make([]target.Row, len(answer.Rows))
	for i, texts := range answer.Rows {
		rows[i] = make(target.Row, len(columns))
		for j, text := range texts {
			if text == nil {
				continue
			}
			if rows[i][j], err = columns[j].Type.Parse(*text); err != nil {
				return nil, fmt.Errorf("reading %s.%s: %w", model, columns[j].Name, err)
			}
		}
	}
	return rows, nil
}

// Close drops the schemas, and leaves the process to the next target.
func (t *Target) Close() error {
	var err error
	drop := cmp.Or(t.warehouse.Dialect.DropSchema, "drop schema if exists %s cascade")
	for schema := range t.schemas {
		if !t.driver.Broken && t.parsedVars != nil {
			err = errors.Join(err, t.Exec(context.Background(), fmt.Sprintf(drop, schema)))
		}
	}
	return errors.Join(err, os.RemoveAll(t.Dir()), t.warehouse.release(t.driver))
}

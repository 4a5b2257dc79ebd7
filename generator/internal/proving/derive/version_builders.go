package derive

import (
	"reflect"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// versionBuilders writes one scenario from a builder for each version of a contract. They
// share a clock, so rows in the old and the new form arrive side by side, before a
// deployment and after it, and the few keys that they invent are often the same.
type versionBuilders struct {
	*builder // of the version that is deployed

	builders []*builder
	versions []*scenario.Version
	runs     []scenario.Run
	pending  *scenario.Version
}

func newVersionBuilders(versions []*scenario.Version, seed uint64) *versionBuilders {
	vb := &versionBuilders{versions: versions}
	for i, version := range versions {
		vb.builders = append(vb.builders, newBuilder(version.Contract, version.Models, seed+uint64(i)<<32))
	}
	vb.builder = vb.builders[0]
	return vb
}

// tell lets one of the builders add rows.
func (vb *versionBuilders) tell(b *builder, moves func(*builder)) {
	b.clock = vb.clock
	moves(b)
	vb.clock = b.clock
}

// deploy makes the next run the first of a version.
func (vb *versionBuilders) deploy(version int) {
	vb.builders[version].clock = vb.clock
	vb.builder, vb.pending = vb.builders[version], vb.versions[version]
}

// run adds a run of the deployed version, with no tests. The result is valid until the next run.
func (vb *versionBuilders) run() *scenario.Run {
	run := *vb.builder.run()
	run.Deploy, run.SkipTests = vb.pending, true
	vb.runs, vb.pending = append(vb.runs, run), nil
	return &vb.runs[len(vb.runs)-1]
}

func (vb *versionBuilders) finish(name string) (*scenario.Scenario, error) {
	shared, err := scenario.SharedColumns(vb.versions...)
	if err != nil {
		return nil, err
	}
	s := &scenario.Scenario{Name: name, Contract: vb.C.Name, Runs: vb.runs, Lookups: map[string][]scenario.Row{}}
	for _, column := range shared {
		if slices.ContainsFunc(vb.versions, func(version *scenario.Version) bool {
			return !slices.ContainsFunc(scenario.Columns(version.Contract, nil), func(own target.Column) bool { return reflect.DeepEqual(own, column) })
		}) {
			s.Columns = append(s.Columns, column)
		}
	}
	for _, b := range vb.builders {
		b.Runs, b.Lookups = vb.runs, s.Lookups
		b.anyFates()
		for _, row := range b.finish(name).Rows {
			widen(row.Values, s.Columns)
			if !slices.ContainsFunc(vb.builders, func(other *builder) bool { return !other.InPartition(row.Values) }) {
				s.Rows = append(s.Rows, row)
			}
		}
	}
	return s, nil
}

// widen gives each number in a row the type of its column.
func widen(row rowrules.Raw, columns []target.Column) {
	for _, column := range columns {
		if value, given := row[column.Name]; given {
			row[column.Name] = widened(value, column)
		}
	}
}

func widened(value any, column target.Column) any {
	switch value := value.(type) {
	case nil:
		return nil
	case rowrules.Raw:
		widen(value, column.Members)
	case []any:
		for i := 0; i < len(value) && column.Type == "array"; i++ {
			value[i] = widened(value[i], column.Members[0])
		}
	default:
		if column.Type == "decimal" || column.Type == "float" {
			if number, err := scenario.Store(column, typed.Text(value), nil); err == nil {
				return number
			}
		}
	}
	return value
}

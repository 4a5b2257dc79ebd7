package scenario

import (
	"reflect"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// chorus writes one scenario from a story for each version of a contract. They
// share a clock, so rows in the old and the new form arrive side by side, before a
// deployment and after it, and the few keys that they invent are often the same.
type chorus struct {
	*story // of the version that is deployed

	stories  []*story
	versions []*Version
	runs     []Run
	pending  *Version
}

func newChorus(versions []*Version, seed uint64) *chorus {
	ch := &chorus{versions: versions}
	for i, version := range versions {
		ch.stories = append(ch.stories, newStory(version.Contract, version.Models, seed+uint64(i)<<32))
	}
	ch.story = ch.stories[0]
	return ch
}

// tell lets one of the stories add rows.
func (ch *chorus) tell(st *story, moves func(*story)) {
	st.clock = ch.clock
	moves(st)
	ch.clock = st.clock
}

// deploy makes the next run the first of a version.
func (ch *chorus) deploy(version int) {
	ch.stories[version].clock = ch.clock
	ch.story, ch.pending = ch.stories[version], ch.versions[version]
}

// run adds a run of the deployed version, with no tests. The result is valid until the next run.
func (ch *chorus) run() *Run {
	run := *ch.story.run()
	run.Deploy, run.SkipTests = ch.pending, true
	ch.runs, ch.pending = append(ch.runs, run), nil
	return &ch.runs[len(ch.runs)-1]
}

func (ch *chorus) finish(name string) (*Scenario, error) {
	shared, err := SharedColumns(ch.versions...)
	if err != nil {
		return nil, err
	}
	s := &Scenario{Name: name, Contract: ch.c.Name, Runs: ch.runs, Lookups: map[string][]Row{}}
	for _, column := range shared {
		if slices.ContainsFunc(ch.versions, func(version *Version) bool {
			return !slices.ContainsFunc(Columns(version.Contract, nil), func(own target.Column) bool { return reflect.DeepEqual(own, column) })
		}) {
			s.Columns = append(s.Columns, column)
		}
	}
	for _, st := range ch.stories {
		st.Runs, st.Lookups = ch.runs, s.Lookups
		st.anyFates()
		for _, row := range st.finish(name).Rows {
			widen(row.Values, s.Columns)
			if !slices.ContainsFunc(ch.stories, func(other *story) bool { return !other.inPartition(row.Values) }) {
				s.Rows = append(s.Rows, row)
			}
		}
	}
	return s, nil
}

// widen gives each number in a row the type of its column.
func widen(row reference.Raw, columns []target.Column) {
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
	case reference.Raw:
		widen(value, column.Members)
	case []any:
		for i := 0; i < len(value) && column.Type == "array"; i++ {
			value[i] = widened(value[i], column.Members[0])
		}
	default:
		if column.Type == "decimal" || column.Type == "float" {
			if number, err := store(column, reference.Text(value), nil); err == nil {
				return number
			}
		}
	}
	return value
}

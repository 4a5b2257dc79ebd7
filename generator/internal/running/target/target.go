// Package target is the boundary between a scenario and whatever runs the dbt
// files: the embedded runner, or real dbt on a warehouse.
package target

import "context"

// Type is a column's type: string, integer, decimal, float, boolean, date,
// timestamp (an instant), datetime (no zone), json, struct or array.
type Type string

// Column describes a column to create or read.
type Column struct {
	Name    string
	Type    Type
	Members []Column // of a struct; an array has one, with no name, for its elements
}

// Row holds one value for each column: nil, or by type a string, int64,
// decimal.Decimal, float64, bool, time.Time (in UTC, a date at midnight), JSON
// text as a string, or a Row for the members of a struct or the elements of an array.
type Row = []any

// Input is a table that the files read and do not build: source(Source, Name),
// or ref(Name) when Source is empty.
type Input struct {
	Source, Name string
	Columns      []Column
	Rows         []Row
}

// Invocation is one dbt command.
type Invocation struct {
	Vars        map[string]any
	Select      []string // exact model names; empty: all
	Skip        []string // models that fail before they write; what depends on them is skipped
	FailHooks   []string // models that write and then fail before their post-hooks, where that can commit
	FullRefresh bool
	Empty       bool
	Tests       bool // also run the enabled tests, after the models
}

// Result is what an invocation did.
type Result struct {
	Built  []string          // models that succeeded, in order
	Errors map[string]string // models and tests that raised an error, with its message
	Tests  []TestResult
	Log    []string // what macros logged
}

// TestResult is the outcome of one singular test.
type TestResult struct {
	Name     string
	Severity string   // warn or error
	Messages []string // the message column of each row that it returned
}

// Target is one empty database with one set of dbt files.
type Target interface {
	// Load creates the input, or replaces it.
	Load(ctx context.Context, input Input) error
	// Run returns an error only when the command could not run at all.
	Run(ctx context.Context, invocation Invocation) (Result, error)
	// Models lists the names of the models, each after those that it reads.
	Models() []string
	// Read returns the named columns of a model's rows, in any order.
	Read(ctx context.Context, model string, columns []Column) ([]Row, error)
	Close() error
}

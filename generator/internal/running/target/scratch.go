package target

import (
	"context"
	"time"
)

// Scratch is an empty DuckDB database, for SQL that is in no dbt file.
type Scratch interface {
	Target
	// Exec runs a statement, and returns the columns of its result with DuckDB's names for their types.
	Exec(ctx context.Context, sql string) ([]Column, error)
	// SetClock makes current_date and its like give this time.
	SetClock(ctx context.Context, now time.Time) error
}

// WithScratch is a Target that has DuckDB at hand.
type WithScratch interface {
	OpenScratch() (Scratch, error)
}

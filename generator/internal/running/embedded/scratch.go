package embedded

import (
	"context"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

type scratch struct{ Target }

// OpenScratch returns a database with no files, whose settings are those of production.
func OpenScratch() (target.Scratch, error) {
	db, err := Open(map[string]string{}, AsInProduction())
	if err != nil {
		return nil, err
	}
	return scratch{db}, nil
}

func (s scratch) Exec(ctx context.Context, sql string) (columns []target.Column, err error) {
	result, err := s.Query(ctx, sql)
	for _, column := range result.Columns {
		columns = append(columns, target.Column{Name: column.Name, Type: target.Type(column.Type)})
	}
	return columns, err
}

func (s scratch) SetClock(ctx context.Context, now time.Time) error {
	_, err := s.Query(ctx, SetClock(now))
	return err
}

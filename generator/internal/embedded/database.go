//go:build cgo

package embedded

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/tidemark-dev/tidemark/generator/internal/dbt"
)

const (
	catalog       = "warehouse"
	defaultSchema = "main"
	maxResultRows = 5_000_000
)

// One thread is fastest on small data, and callers run targets side by side.
const instanceSettings = "?threads=1&memory_limit=1GB&autoinstall_known_extensions=false" +
	"&autoload_known_extensions=false&allow_community_extensions=false&allow_persistent_secrets=false"

// The zone is 45 minutes off the hour and has summer time, so that SQL which
// leans on the connection's zone gives wrong answers here.
const lockDown = `
set global TimeZone = 'Pacific/Chatham';
set temp_directory = '';
set enable_external_access = false;
set lock_configuration = true`

// idle holds instances that are ready for another database: starting one takes
// longer than a small scenario.
var idle = make(chan *duckdb.Connector, 8)

// database is an empty catalog in a DuckDB instance of its own.
type database struct {
	instance *duckdb.Connector
	conn     *duckdb.Conn
	// tainted is set once the files' own SQL may have changed the catalog
	// behind the runner's back. Such an instance is not used again.
	tainted bool
}

func openDatabase() (*database, error) {
	db, setup := &database{}, fmt.Sprintf("attach ':memory:' as %s; use %[1]s", catalog)
	select {
	case db.instance = <-idle:
	default:
		var err error
		if db.instance, err = duckdb.NewConnector(instanceSettings, nil); err != nil {
			return nil, fmt.Errorf("starting DuckDB: %w", err)
		}
		setup = lockDown + ";" + setup
	}
	conn, err := db.instance.Connect(context.Background())
	if err != nil {
		return nil, errors.Join(err, db.instance.Close())
	}
	db.conn = conn.(*duckdb.Conn)
	if err := db.exec(context.Background(), setup); err != nil {
		db.tainted = true
		return nil, errors.Join(fmt.Errorf("starting DuckDB: %w", err), db.close())
	}
	return db, nil
}

func (db *database) close() error {
	if db.conn == nil {
		return nil
	}
	reusable := !db.tainted && db.exec(context.Background(), "use memory; detach "+catalog) == nil
	err := db.conn.Close()
	db.conn = nil
	if reusable && err == nil {
		select {
		case idle <- db.instance:
			return nil
		default:
		}
	}
	return errors.Join(err, db.instance.Close())
}

var errClosed = errors.New("the embedded database is closed")

func (db *database) exec(ctx context.Context, sql string) error {
	if db.conn == nil {
		return errClosed
	}
	_, err := db.conn.ExecContext(ctx, sql, nil)
	return explained(ctx, err)
}

// capped makes a select put its rows where the memory limit counts them.
// DuckDB does not count a result, which could therefore grow without end.
func capped(sql string) string {
	return "with dbt_result as materialized (\n" + sql + "\n) from dbt_result where (select count(*) from dbt_result) >= 0"
}

// query returns DuckDB's own values.
func (db *database) query(ctx context.Context, sql string) (columns []dbt.Column, values [][]any, err error) {
	if db.conn == nil {
		return nil, nil, errClosed
	}
	rows, err := db.conn.QueryContext(ctx, sql, nil)
	if err != nil {
		return nil, nil, explained(ctx, err)
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for i, name := range rows.Columns() {
		typeName := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		columns = append(columns, dbt.Column{Name: name, Type: typeName})
	}
	next := make([]driver.Value, len(columns))
	for len(values) <= maxResultRows {
		if err := rows.Next(next); errors.Is(err, io.EOF) {
			return columns, values, nil
		} else if err != nil {
			return nil, nil, explained(ctx, err)
		}
		row := make([]any, len(next))
		for i, value := range next {
			row[i] = value
		}
		values = append(values, row)
	}
	return nil, nil, fmt.Errorf("stopped a runaway query that returned more than %d rows", maxResultRows)
}

func (db *database) columns(ctx context.Context, table string) ([]dbt.Column, error) {
	columns, _, err := db.query(ctx, "select * from "+table+" limit 0")
	return columns, err
}

// explained says which limit stopped a statement, in place of DuckDB's advice
// to change settings that are locked.
func explained(ctx context.Context, err error) error {
	var failure *duckdb.Error
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.As(err, &failure) && failure.Type == duckdb.ErrorTypeOutOfMemory:
		return errors.New("stopped a runaway query that needs more than 1 GB of memory")
	}
	return err
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

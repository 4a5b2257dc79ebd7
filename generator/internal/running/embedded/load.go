//go:build cgo

package embedded

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"github.com/tidemark-dev/tidemark/generator/internal/running/dbt"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// maxUnoptimizedRows is the size of an input from which the optimizer repays its time.
const maxUnoptimizedRows = 10_000

func (r *runner) relationOf(input target.Input) (dbt.Relation, error) {
	if input.Source == "" {
		return r.graph.Ref(input.Name), nil
	}
	return r.graph.Source(dbt.SourceName{Source: input.Source, Table: input.Name})
}

func (r *runner) Load(ctx context.Context, input target.Input) error {
	relation, err := r.relationOf(input)
	if err != nil {
		return err
	}
	if err := r.refresh(ctx); err != nil {
		return err
	}
	declared := declarations(input.Columns, decimalScale)
	if err := r.db.exec(ctx, r.makeRoom(relation, dbt.Table)+"create or replace table "+relation.String()+" ("+declared+")"); err != nil {
		return fmt.Errorf("loading %s: %w", input.Name, err)
	}
	if r.relations[keyOf(relation)].definition != declared {
		r.remember(relation, entry{kind: dbt.Table, definition: declared})
	}
	return r.Append(ctx, input)
}

func (r *runner) Append(ctx context.Context, input target.Input) error {
	relation, err := r.relationOf(input)
	if err != nil {
		return err
	}
	if r.db.closed {
		return errClosed
	}
	if r.unoptimized && len(input.Rows) > maxUnoptimizedRows {
		if err := r.db.useOptimizer(ctx, true); err != nil {
			return err
		}
	}
	if err := r.db.appendRows(ctx, relation, input); err != nil {
		return fmt.Errorf("loading %s: %w", input.Name, err)
	}
	return nil
}

func (db *database) appendRows(ctx context.Context, relation dbt.Relation, input target.Input) error {
	var appender mapping.Appender
	defer mapping.AppenderDestroy(&appender)
	failure := func() error {
		data := mapping.AppenderErrorData(appender)
		defer mapping.DestroyErrorData(&data)
		return errors.New(mapping.ErrorDataMessage(data))
	}
	if mapping.AppenderCreateExt(db.conn, catalog, relation.Schema, relation.Identifier, &appender) == mapping.StateError {
		return failure()
	}
	// The chunk holds texts, which the appender casts to the table's types.
	varchar := mapping.CreateLogicalType(mapping.TypeVarchar)
	defer mapping.DestroyLogicalType(&varchar)
	chunk := mapping.CreateDataChunk(slices.Repeat([]mapping.LogicalType{varchar}, len(input.Columns)))
	defer mapping.DestroyDataChunk(&chunk)
	for rows := range slices.Chunk(input.Rows, int(mapping.VectorSize())) {
		mapping.DataChunkReset(chunk)
		if err := errors.Join(fill(chunk, input.Columns, rows), ctx.Err()); err != nil {
			return err
		}
		mapping.DataChunkSetSize(chunk, mapping.IdxT(len(rows)))
		if mapping.AppendDataChunk(appender, chunk) == mapping.StateError {
			return failure()
		}
	}
	if mapping.AppenderClose(appender) == mapping.StateError {
		return failure()
	}
	return nil
}

func fill(chunk mapping.DataChunk, columns []target.Column, rows []target.Row) error {
	vectors := make([]mapping.Vector, len(columns))
	for i := range vectors {
		vectors[i] = mapping.DataChunkGetVector(chunk, mapping.IdxT(i))
		mapping.VectorEnsureValidityWritable(vectors[i])
	}
	for at, row := range rows {
		texts, err := Texts(columns, row)
		if err != nil {
			return err
		}
		for i, text := range texts {
			if text == nil {
				mapping.ValiditySetRowInvalid(mapping.VectorGetValidity(vectors[i]), mapping.IdxT(at))
			} else {
				mapping.VectorAssignStringElementLen(vectors[i], mapping.IdxT(at), []byte(*text))
			}
		}
	}
	return nil
}

//go:build cgo

package embedded

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// A quarter of all statements ask for a table's state. If that query is reworded
// and no longer counts as a look-up, nothing fails, and everything gets slower.
func TestTheQueryForATablesStateIsALookUp(t *testing.T) {
	files := map[string]string{"models/m.sql": `{{ config(materialized='table') }}{% do tidemark_state(this) %}
		select 'x' as _state, 'x' as _definition, date '2026-05-01' as _arrival_date`}
	macros, _ := filepath.Glob("../../../../macros/tidemark/*.sql")
	for _, file := range macros {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		files["macros/"+filepath.Base(file)] = string(text)
	}
	var asked string
	db, err := Open(files, Observe(func(_ context.Context, statement Statement) error {
		if statement.Step == MacroQuery {
			asked = statement.SQL
		}
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for range 2 {
		if result, err := db.Run(t.Context(), target.Invocation{}); err != nil || len(result.Errors) > 0 {
			t.Fatal(err, result.Errors)
		}
	}
	if !lookup.MatchString(asked) {
		t.Errorf("the pattern lookup does not match:\n%s", asked)
	}
}

package duckdb

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/realdbt"
	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

// The main module tests the newest dbt and DuckDB, and this the oldest.
var oldest = realdbt.DuckDB("dbt-duckdb-oldest")

func TestMain(m *testing.M) { realdbt.Main(m, oldest) }

func TestPrimitives(t *testing.T) { suite.Primitives(t, oldest) }

func TestScenarios(t *testing.T) { suite.Scenarios(t, oldest) }

func TestChanges(t *testing.T) { suite.Changes(t, oldest) }

func TestHistory(t *testing.T) { suite.History(t, oldest) }

func TestNoCopy(t *testing.T) { suite.NoCopy(t, oldest) }

func TestSelects(t *testing.T) { suite.Selects(t, oldest) }

func TestWiderColumn(t *testing.T) { suite.WiderColumn(t, oldest) }

func TestCaseInsensitiveColumns(t *testing.T) { suite.CaseInsensitiveColumns(t, oldest, "nocase") }

package duckdb

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

// The main module tests the newest dbt and DuckDB, and this the oldest.
var oldest = realdbt.DuckDB("dbt-duckdb-oldest")

func TestMain(m *testing.M) { realdbt.Main(m, oldest) }

func TestCorpus(t *testing.T) { suite.Play(t, suite.Engine{Warehouse: oldest}) }

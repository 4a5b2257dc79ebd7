package postgres

import (
	"testing"

	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

func TestCorpus(t *testing.T) { suite.Play(t, suite.Engine{Warehouse: start(t)}) }

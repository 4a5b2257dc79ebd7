package realdbt

import (
	"context"
	"embed"
	"os/exec"

	"github.com/tidemark-dev/tidemark/generator/internal/running/pyserver"
)

//go:embed driver.py
var driverFiles embed.FS

// driver is a running driver.py. It serves one Target at a time.
type driver = pyserver.Server[reply]

type reply struct {
	Nodes   []node
	Events  []Event
	Columns []string
	Rows    [][]*string
}

// node is a model, seed, source or test of the parsed project.
type node struct {
	ID, Kind, Name, Source, Relation, Schema, Severity string
}

func startDriver(w *Warehouse) (*driver, error) {
	return pyserver.Start[reply](driverFiles, func(string) (*exec.Cmd, error) {
		return w.Program(context.Background(), "python", "driver.py")
	})
}

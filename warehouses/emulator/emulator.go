// Package emulator starts the Python programs that stand in for cloud warehouses.
package emulator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
)

// Start runs a program of this folder in the named environment until the test
// ends, and returns the port on 127.0.0.1 that it serves.
func Start(t *testing.T, environment, program string) int {
	t.Helper()
	root, err := realdbt.Root()
	if err != nil {
		t.Fatal(err)
	}
	python := realdbt.Warehouse{Environment: environment, Env: []string{"OTEL_SDK_DISABLED=true"}}
	command, err := python.Program(context.Background(), "python", "-B",
		filepath.Join(root, "warehouses", "emulator", program), realdbt.OddZone)
	if err != nil {
		realdbt.Unavailable(t, err)
	}
	command.Dir, command.Stderr = t.TempDir(), os.Stderr
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, command.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(input.Close(), command.Wait()); err != nil {
			t.Errorf("stopping %s: %v", program, err)
		}
	})
	var port int
	if _, err := fmt.Fscan(output, &port); err != nil {
		t.Fatalf("%s did not start: %v", program, err)
	}
	return port
}

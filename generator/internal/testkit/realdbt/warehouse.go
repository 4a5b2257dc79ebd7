// Package realdbt runs dbt files under dbt-core itself, on any adapter, as a
// target.Target. Only tests use it; warehouses/Makefile installs what it needs.
package realdbt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

// Warehouse says how to reach an engine, and how to write and read its values.
type Warehouse struct {
	// Name is the warehouse as tidemark.yml lists it.
	Name string
	// Environment names the Python environment under .tools that has the adapter.
	Environment string
	// Env holds further NAME=value settings for every process.
	Env []string
	// Profile returns the dbt output, to which Open adds a fresh schema. Files
	// go in dir, which lasts as long as the Python process.
	Profile func(dir, schema string) map[string]any
	Dialect Dialect

	mutex sync.Mutex
	idle  []*driver
}

// AsInstalled is a setting of the environment under which a program runs without
// warehouses/python_startup, which makes it faster. A benchmark of dbt needs it.
const AsInstalled = "PYTHONPATH="

// Program prepares a program of the warehouse's environment, such as dbt, with
// telemetry and cloud look-ups off.
func (w *Warehouse) Program(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	program := filepath.Join(root, ".tools", w.Environment, "bin", name)
	if _, err := os.Stat(program); err != nil {
		return nil, fmt.Errorf("%s is not installed; run `make -C warehouses %s`", w.Environment, w.Environment)
	}
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(), "DO_NOT_TRACK=1", "DBT_SEND_ANONYMOUS_USAGE_STATS=false",
		"SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true", "DBT_USE_COLORS=false", "PYTHONUTF8=1",
		"PYTHONPATH="+filepath.Join(root, "warehouses", "python_startup"))
	command.Env = append(command.Env, w.Env...)
	return command, nil
}

// Root returns the repository that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "warehouses", "Makefile")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			err = errors.New("the working directory is outside tidemark's repository")
		}
	}
	return "", err
}

// Close ends the processes that closed targets have left for the next one.
func (w *Warehouse) Close() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var err error
	for _, d := range w.idle {
		err = errors.Join(err, d.Close())
	}
	w.idle = nil
	return err
}

func (w *Warehouse) acquire() (*driver, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.idle) == 0 {
		return startDriver(w)
	}
	d := w.idle[0]
	w.idle = w.idle[1:]
	return d, nil
}

func (w *Warehouse) release(d *driver) error {
	if d.Broken {
		return d.Close()
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.idle = append(w.idle, d)
	return nil
}

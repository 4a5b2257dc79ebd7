package realdbt

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed driver.py
var driverSource []byte

// driver is a running driver.py. It serves one Target at a time.
type driver struct {
	dir      string
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	broken   bool
}

type request map[string]any

type reply struct {
	Error   string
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
	dir, err := os.MkdirTemp("", "realdbt")
	if err != nil {
		return nil, err
	}
	d := &driver{dir: dir}
	if err := d.start(w); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return d, nil
}

func (d *driver) start(w *Warehouse) error {
	if err := os.WriteFile(filepath.Join(d.dir, "driver.py"), driverSource, 0o600); err != nil {
		return err
	}
	output, err := os.Create(d.outputPath())
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	if d.process, err = w.Program(context.Background(), "python", "driver.py"); err != nil {
		return err
	}
	d.process.Dir, d.process.Stderr = d.dir, output
	if d.requests, err = d.process.StdinPipe(); err != nil {
		return err
	}
	replies, err := d.process.StdoutPipe()
	if err != nil {
		return err
	}
	d.replies = json.NewDecoder(replies)
	return d.process.Start()
}

func (d *driver) outputPath() string { return filepath.Join(d.dir, "output.log") }

func (d *driver) call(ctx context.Context, r request) (reply, error) {
	keepAlive := context.AfterFunc(ctx, func() { _ = d.process.Process.Kill() })
	var answer reply
	err := json.NewEncoder(d.requests).Encode(r)
	if err == nil {
		err = d.replies.Decode(&answer)
	}
	if !keepAlive() || err != nil {
		d.broken = true
		output, _ := os.ReadFile(d.outputPath())
		return reply{}, fmt.Errorf("the dbt driver stopped: %w\n%s",
			errors.Join(err, ctx.Err()), output[max(0, len(output)-4000):])
	}
	if answer.Error != "" {
		return reply{}, errors.New(answer.Error)
	}
	return answer, nil
}

func (d *driver) stop() error {
	return errors.Join(d.requests.Close(), d.process.Wait(), os.RemoveAll(d.dir))
}

// Package pyserver talks to a Python program that answers each line of JSON on its
// standard input with one on its standard output.
package pyserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// Request names a method of the program under "op", and holds its arguments.
type Request map[string]any

// Refusal is an error that the program answers with, after which it goes on.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Server is a running program, whose answers are read into a Reply.
type Server[Reply any] struct {
	// Dir is its working folder, which lasts as long as it does.
	Dir string
	// Broken is set once it has stopped answering.
	Broken bool

	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

// Start runs a command in a new folder, and copies the program's files there first.
func Start[Reply any](files fs.FS, command func(dir string) (*exec.Cmd, error)) (_ *Server[Reply], err error) {
	s := &Server[Reply]{}
	if s.Dir, err = os.MkdirTemp("", "tidemark-dbt"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(s.Dir)
		}
	}()
	if s.process, err = command(s.Dir); err != nil {
		return nil, err
	}
	if err := os.CopyFS(s.Dir, files); err != nil {
		return nil, err
	}
	output, err := os.Create(s.outputPath())
	if err != nil {
		return nil, err
	}
	defer output.Close()
	s.process.Dir, s.process.Stderr = s.Dir, output
	if s.requests, err = s.process.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := s.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	s.replies = json.NewDecoder(replies)
	return s, s.process.Start()
}

func (s *Server[Reply]) outputPath() string { return filepath.Join(s.Dir, "output.log") }

// Call sends a request. It kills the program if the context ends before the answer comes.
func (s *Server[Reply]) Call(ctx context.Context, request Request) (reply Reply, err error) {
	keepAlive := context.AfterFunc(ctx, func() { _ = s.process.Process.Kill() })
	var answer json.RawMessage
	if err = json.NewEncoder(s.requests).Encode(request); err == nil {
		err = s.replies.Decode(&answer)
	}
	var failure struct{ Error Refusal }
	switch {
	case !keepAlive():
		s.Broken = true
		return reply, context.Cause(ctx)
	case err != nil:
		s.Broken = true
		const shown = 2000
		output, _ := os.ReadFile(s.outputPath())
		return reply, fmt.Errorf("dbt's process stopped: %w\n%s", err, output[max(0, len(output)-shown):])
	case json.Unmarshal(answer, &failure) == nil && failure.Error != "":
		return reply, failure.Error
	}
	err = json.Unmarshal(answer, &reply)
	return reply, err
}

// Close waits for the program to end by itself.
func (s *Server[Reply]) Close() error {
	return errors.Join(s.requests.Close(), s.process.Wait(), os.RemoveAll(s.Dir))
}

// Kill is a quicker Close, for a program that holds nothing worth saving.
func (s *Server[Reply]) Kill() error {
	_ = s.process.Process.Kill()
	_ = s.process.Wait() // it reports the kill
	return os.RemoveAll(s.Dir)
}

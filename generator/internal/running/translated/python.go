package translated

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

//go:embed python/*.py python/*.sql
var pythonFiles embed.FS

// PythonVariable is the environment variable that names the Python to use.
const PythonVariable = "TIDEMARK_PYTHON"

// requestTimeout stops a runaway query. It must allow for the parse of a large project.
const requestTimeout = 10 * time.Minute

// checkInstalled exits with 0 if all that serve.py imports is there. It imports
// none of it, which would take seconds.
const checkInstalled = `from importlib.metadata import version
for name, least in ("dbt-core", [1, 9]), ("dbt-duckdb", [1, 9]), ("duckdb", [1, 4]), ("sqlglot", [30]):
    assert [int(part) for part in version(name).split(".")[:2]] >= least`

// NotInstalled is the error when no Python has dbt, DuckDB and sqlglot.
type NotInstalled struct {
	Command string // that installs them
}

func (NotInstalled) Error() string { return "no Python was found that has dbt, DuckDB and sqlglot" }

// Diagnostic says what needs them, and how to install them.
func (e NotInstalled) Diagnostic(pos diag.Pos, what string) diag.Diagnostic {
	return diag.Errorf(pos, "needs-python", "%s needs dbt with DuckDB and sqlglot, which are not installed", what).WithHint("run: " + e.Command)
}

// findPython prefers the environment of the user's dbt, then that of tidemark itself.
func findPython(ctx context.Context, scratch string) (string, error) {
	candidates := []string{os.Getenv(PythonVariable)}
	if candidates[0] == "" {
		dbt, _ := exec.LookPath("dbt")
		self, _ := os.Executable()
		candidates = nil
		for _, program := range []string{dbt, self} {
			if resolved, err := filepath.EvalSymlinks(program); program != "" && err == nil {
				candidates = append(candidates, filepath.Join(filepath.Dir(resolved), "python"))
			}
		}
		candidates = append(candidates, "python3", "python")
	}
	first := ""
	for _, candidate := range candidates {
		python, err := exec.LookPath(candidate)
		if err == nil {
			python, err = filepath.Abs(python)
		}
		if err != nil {
			continue
		}
		check := exec.CommandContext(ctx, python, "-c", checkInstalled)
		if check.Dir = scratch; check.Run() == nil {
			return python, nil
		} else if first == "" {
			first = python
		}
	}
	if first == "" {
		first = "python3"
	} else if strings.Contains(first, " ") {
		first = `"` + first + `"`
	}
	return "", NotInstalled{first + ` -m pip install "dbt-duckdb>=1.9" "duckdb>=1.4" "sqlglot>=30"`}
}

// server is a running serve.py. All that it writes goes into its scratch folder.
type server struct {
	scratch  string
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

type request map[string]any

type reply struct {
	Error string
	Nodes []Node
	Rows  [][]any
}

// refusal is an error of dbt, sqlglot or DuckDB, after which the server goes on.
type refusal string

func (r refusal) Error() string { return string(r) }

func startServer(ctx context.Context) (s *server, err error) {
	s = &server{}
	if s.scratch, err = os.MkdirTemp("", "tidemark-dbt"); err != nil {
		return nil, err
	}
	if err := s.start(ctx); err != nil {
		_ = os.RemoveAll(s.scratch)
		return nil, err
	}
	return s, nil
}

func (s *server) start(ctx context.Context) error {
	python, err := findPython(ctx, s.scratch)
	if err != nil {
		return err
	}
	files, err := fs.Sub(pythonFiles, "python")
	if err == nil {
		err = os.CopyFS(s.scratch, files)
	}
	if err != nil {
		return err
	}
	output, err := os.Create(s.outputPath())
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	s.process = exec.Command(python, filepath.Join(s.scratch, "serve.py"))
	s.process.Dir, s.process.Stderr = s.scratch, output
	s.process.Env = append(os.Environ(), "DO_NOT_TRACK=1", "PYTHONUTF8=1", "TZ=UTC")
	if s.requests, err = s.process.StdinPipe(); err != nil {
		return err
	}
	replies, err := s.process.StdoutPipe()
	if err != nil {
		return err
	}
	s.replies = json.NewDecoder(replies)
	return s.process.Start()
}

func (s *server) outputPath() string { return filepath.Join(s.scratch, "output.log") }

func (s *server) call(ctx context.Context, r request) (answer reply, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("stopped dbt after %s", requestTimeout))
	defer cancel()
	keepAlive := context.AfterFunc(ctx, func() { _ = s.process.Process.Kill() })
	if err = json.NewEncoder(s.requests).Encode(r); err == nil {
		err = s.replies.Decode(&answer)
	}
	switch {
	case !keepAlive():
		return answer, context.Cause(ctx)
	case err != nil:
		const shown = 2000
		output, _ := os.ReadFile(s.outputPath())
		return answer, fmt.Errorf("dbt's process stopped: %w\n%s", err, output[max(0, len(output)-shown):])
	case answer.Error != "":
		return answer, refusal(answer.Error)
	}
	return answer, nil
}

func (s *server) stop() error {
	// It holds nothing worth saving, and Python takes a while to end by itself.
	_ = s.process.Process.Kill()
	if err := s.process.Wait(); !isExit(err) {
		return errors.Join(err, os.RemoveAll(s.scratch))
	}
	return os.RemoveAll(s.scratch)
}

func isExit(err error) bool {
	_, exited := errors.AsType[*exec.ExitError](err)
	return exited
}

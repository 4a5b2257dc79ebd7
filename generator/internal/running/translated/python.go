package translated

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/running/pyserver"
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

// server is a running serve.py. All that it writes goes into its own folder.
type server struct{ *pyserver.Server[reply] }

type reply struct {
	Nodes []Node
	Rows  [][]any
}

func startServer(ctx context.Context) (server, error) {
	files, _ := fs.Sub(pythonFiles, "python") // it fails only for a malformed path
	started, err := pyserver.Start[reply](files, func(dir string) (*exec.Cmd, error) {
		python, err := findPython(ctx, dir)
		command := exec.Command(python, filepath.Join(dir, "serve.py"))
		command.Env = append(os.Environ(), "DO_NOT_TRACK=1", "PYTHONUTF8=1", "TZ=UTC")
		return command, err
	})
	return server{started}, err
}

func (s server) call(ctx context.Context, request pyserver.Request) (reply, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("stopped dbt after %s", requestTimeout))
	defer cancel()
	return s.Call(ctx, request)
}

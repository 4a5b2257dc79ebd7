//go:build engines

package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
)

// pageBlock matches a code block, and any comment above it that names a file to
// write or to edit.
var pageBlock = regexp.MustCompile("(?ms)^(?:<!-- (file|edit): (\\S+) -->\n)?```(\\w*)\n(.*?)^```$")

// TestWalkthroughs does what the pages tell a reader to do. A command must print
// the lines below it, in order, where ... stands for any text, and must exit 1
// if they show an error and 0 otherwise.
func TestWalkthroughs(t *testing.T) {
	for _, page := range []string{"tutorial.md", "quickstart.ja.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join("../../../docs", page))
			if err != nil {
				t.Fatal(err)
			}
			dir, commands := filepath.Join(t.TempDir(), "shop"), 0
			for _, block := range pageBlock.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\r\n", "\n"), -1) {
				switch directive, file, language, body := block[1], filepath.Join(dir, block[2]), block[3], block[4]; {
				case directive == "file":
					savePageFile(t, file, body)
				case directive == "edit":
					applyPageEdit(t, file, body)
				case language == "console":
					for _, step := range strings.Split("\n"+strings.TrimSpace(body), "\n$ ")[1:] {
						lines := strings.Split(step, "\n")
						runPageCommand(t, dir, lines[0], lines[1:])
						commands++
					}
				default:
					t.Fatalf("nothing tests this block:\n%s", body)
				}
			}
			if commands == 0 {
				t.Error("the page has no commands")
			}
		})
	}
}

func savePageFile(t *testing.T, file, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func applyPageEdit(t *testing.T, file, diff string) {
	t.Helper()
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	content, err := os.ReadFile(file)
	if err != nil || strings.Count(string(content), before) != 1 {
		t.Fatalf("%s does not hold %q once: %v\n%s", file, before, err, content)
	}
	savePageFile(t, file, strings.Replace(string(content), before, after, 1))
}

func runPageCommand(t *testing.T, dir, line string, shown []string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-c", line)
	command.Dir, command.Env = dir, os.Environ()
	if strings.HasPrefix(line, "dbt ") {
		dbt, err := realdbt.DuckDB("dbt-duckdb").Program(t.Context(), "dbt")
		if err != nil {
			realdbt.Unavailable(t, err)
		}
		command.Env = dbt.Env
		command.Env = append(command.Env, "DBT_PROFILES_DIR="+dir, "PATH="+filepath.Dir(dbt.Path)+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	command.Env = append(command.Env, "NO_COLOR=1", "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	output, err := command.CombinedOutput()
	wantCode, pattern := 0, "(?m)"
	for _, expected := range shown {
		if strings.Contains(expected, "error:") {
			wantCode = 1
		}
		pattern += `(?s:.*)^` + strings.ReplaceAll(regexp.QuoteMeta(expected), `\.\.\.`, ".*") + "$"
	}
	if command.ProcessState.ExitCode() != wantCode || !regexp.MustCompile(pattern).Match(output) {
		t.Fatalf("$ %s\nwant exit code %d and\n%s\ngot %v and\n%s", line, wantCode, strings.Join(shown, "\n"), err, output)
	}
}

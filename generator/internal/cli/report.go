package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// jsonVersion rises only when a key of the JSON output goes or changes meaning.
const jsonVersion = 1

// report prints an outcome, and any failure, and returns the exit code.
func (a *app) report(command string, found outcome, failure error) int {
	code, failures := exitClean, diag.From(failure)
	if failure != nil {
		code = exitCannotRun
	} else if found.Diagnostics.HasErrors() {
		code = exitFindings
	}
	all := append(append(diag.List{}, found.Diagnostics...), failures...)
	if found.Text != "" && !strings.HasSuffix(found.Text, "\n") {
		found.Text += "\n"
	}
	var err error
	switch a.format {
	case "json":
		encoder := json.NewEncoder(a.stdout)
		encoder.SetIndent("", "  ")
		err = encoder.Encode(struct {
			Version     int       `json:"version"`
			Command     string    `json:"command"`
			Status      string    `json:"status"`
			Diagnostics diag.List `json:"diagnostics"`
			Result      any       `json:"result"`
		}{jsonVersion, command, []string{"clean", "findings", "error"}[code], all, found.Data})
	case "github":
		_, err = io.WriteString(a.stdout, all.GitHub(a.inRepository)+diag.GitHubLog(found.Text))
	default:
		if isTerminal(a.stdout) {
			found.Text = diag.Printable(found.Text)
		}
		files := os.DirFS(a.dir())
		_, err = io.WriteString(a.stdout, found.Diagnostics.WithSource(files).Text(wantsColour(a.stdout))+found.Text)
		fmt.Fprint(a.stderr, failures.WithSource(files).Text(wantsColour(a.stderr)))
	}
	if err != nil {
		fmt.Fprint(a.stderr, diag.From(fmt.Errorf("cannot write the output: %w", err)).Text(false))
		return exitCannotRun
	}
	return code
}

// inRepository turns a path in the project into one from the root of the checkout.
func (a *app) inRepository(file string) string {
	located := filepath.Join(a.dir(), file)
	if _, err := os.Stat(located); err != nil {
		// A file given on the command line is named from the working directory.
		if _, err := os.Stat(file); err == nil {
			located = file
		}
	}
	workspace, err := filepath.Abs(os.Getenv("GITHUB_WORKSPACE"))
	absolute, absErr := filepath.Abs(located)
	if err == nil && absErr == nil {
		if relative, err := filepath.Rel(workspace, absolute); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
	}
	return file
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// wantsColour follows the NO_COLOR and FORCE_COLOR conventions.
func wantsColour(w io.Writer) bool {
	if os.Getenv("NO_COLOR") != "" {
		return false
	}
	if force := os.Getenv("FORCE_COLOR"); force != "" {
		return force != "0"
	}
	return isTerminal(w) && os.Getenv("TERM") != "dumb"
}

package realdbt

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/running/pyserver"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// quiet turns off what dbt writes and the driver does not read.
var quiet = []string{"--log-level", "none", "--log-level-file", "none", "--no-partial-parse"}

// Event is a line of dbt's log. In process, each statement is an SQLQuery too.
type Event struct{ Name, Level, Msg string }

// Outcome is what one dbt command did.
type Outcome struct {
	Nodes  []NodeResult `json:"results"`
	Events []Event
}

// NodeResult is an entry of dbt's run_results.json.
type NodeResult struct {
	ID      string `json:"unique_id"`
	Name    string `json:"-"`
	Status  string // success, error or skipped; of a test also pass, warn or fail
	Message string
	SQL     string `json:"compiled_code"`
}

// Node returns how the named model or test ended, which is empty if it did not run.
func (o Outcome) Node(name string) NodeResult {
	for _, n := range o.Nodes {
		if n.Name == name {
			return n
		}
	}
	return NodeResult{}
}

// Run is `dbt run`, and then `dbt test` if the invocation asks for tests.
func (t *Target) Run(ctx context.Context, invocation target.Invocation) (target.Result, error) {
	result := target.Result{Errors: map[string]string{}}
	outcome, err := t.Command(ctx, invocation, "run")
	if err != nil {
		return result, err
	}
	test := []string{"test"}
	for _, n := range outcome.Nodes {
		if n.Status == "success" {
			result.Built = append(result.Built, n.Name)
			continue
		}
		test = append(test, "--exclude", n.Name)
		if n.Status == "error" {
			result.Errors[n.Name] = n.Message
		}
	}
	result.Log = outcome.Logged()
	if !invocation.Tests {
		return result, nil
	}
	outcome, err = t.Command(ctx, target.Invocation{Vars: invocation.Vars, Select: invocation.Select}, test...)
	if err != nil {
		return result, err
	}
	result.Log = append(result.Log, outcome.Logged()...)
	for _, n := range outcome.Nodes {
		if n.Status == "error" {
			result.Errors[n.Name] = n.Message
			continue
		}
		messages, err := t.Messages(ctx, n)
		if err != nil {
			return result, err
		}
		result.Tests = append(result.Tests, target.TestResult{Name: n.Name, Severity: t.node(n.ID).Severity, Messages: messages})
	}
	return result, nil
}

// Logged returns what macros logged.
func (o Outcome) Logged() []string {
	var lines []string
	for _, event := range o.Events {
		if event.Name == "JinjaLogInfo" || event.Name == "JinjaLogWarning" {
			lines = append(lines, event.Msg)
		}
	}
	return lines
}

// Messages returns the message column of a test's rows. dbt only counts them,
// so this runs the compiled test again.
func (t *Target) Messages(ctx context.Context, test NodeResult) ([]string, error) {
	if test.Status == "pass" {
		return nil, nil
	}
	answer, err := t.driver.Call(ctx, pyserver.Request{"op": "query", "sql": test.SQL, "fetch": true})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", test.Name, err)
	}
	column := slices.IndexFunc(answer.Columns, func(name string) bool { return strings.EqualFold(name, "message") })
	var messages []string
	for _, row := range answer.Rows {
		if column < 0 || row[column] == nil {
			return nil, fmt.Errorf("%s returned a row with no message", test.Name)
		}
		messages = append(messages, *row[column])
	}
	return messages, nil
}

// Command runs any dbt command, such as "build" or "docs", "generate", with the
// invocation's vars, selection, failures and flags. Seeds only stand in for
// inputs, so a build leaves them out.
func (t *Target) Command(ctx context.Context, invocation target.Invocation, command ...string) (Outcome, error) {
	args, err := t.arguments(invocation, command)
	if err != nil {
		return Outcome{}, err
	}
	env := map[string]string{
		skipVariable:      strings.Join(invocation.Skip, ","),
		failHooksVariable: strings.Join(invocation.FailHooks, ","),
	}
	results := filepath.Join(t.Dir(), "target", "run_results.json")
	if command[0] != "retry" {
		if err := os.RemoveAll(results); err != nil {
			return Outcome{}, err
		}
	}
	t.schemas[t.schema] = true
	var outcome Outcome
	if t.CommandLine {
		outcome.Events, err = t.runProcess(ctx, args, env)
	} else if err = t.parse(ctx, invocation.Vars); err == nil {
		if command[0] == "run" || command[0] == "test" || command[0] == "build" {
			args = append(args, "--no-write-json")
		}
		var answer reply
		answer, err = t.driver.Call(ctx, pyserver.Request{"op": "invoke", "args": append(args, quiet...), "env": env, "results": results})
		outcome.Events = answer.Events
	}
	if err != nil {
		return outcome, fmt.Errorf("dbt %s: %w", command[0], err)
	}
	return outcome, t.readResults(results, &outcome)
}

func (t *Target) arguments(invocation target.Invocation, command []string) ([]string, error) {
	flags, err := t.flags(invocation.Vars)
	args := slices.Concat(command, flags)
	for _, model := range invocation.Select {
		args = append(args, "--select", model)
	}
	if invocation.FullRefresh {
		args = append(args, "--full-refresh")
	}
	if invocation.Empty {
		args = append(args, "--empty")
	}
	if command[0] == "build" {
		args = append(args, "--exclude-resource-type", "seed")
	}
	return args, err
}

func (t *Target) flags(vars map[string]any) ([]string, error) {
	flags := []string{"--project-dir", t.Dir(), "--profiles-dir", t.Dir()}
	if len(vars) == 0 {
		return flags, nil
	}
	text, err := json.Marshal(vars)
	return append(flags, "--vars", string(text)), err
}

// runProcess runs the dbt program, whose exit code 1 only means that a node failed.
func (t *Target) runProcess(ctx context.Context, args []string, env map[string]string) ([]Event, error) {
	if _, err := t.driver.Call(ctx, pyserver.Request{"op": "disconnect"}); err != nil {
		return nil, err
	}
	command, err := t.warehouse.Program(ctx, "dbt", append(args, "--log-format", "json")...)
	if err != nil {
		return nil, err
	}
	command.Env = append(command.Env, AsInstalled)
	for name, value := range env {
		command.Env = append(command.Env, name+"="+value)
	}
	output, err := command.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		return nil, fmt.Errorf("%w\n%s", err, output)
	}
	var events []Event
	for line := range bytes.Lines(output) {
		var entry struct{ Info Event }
		if json.Unmarshal(line, &entry) == nil {
			events = append(events, entry.Info)
		}
	}
	return events, nil
}

func (t *Target) readResults(file string, outcome *Outcome) error {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // a command such as parse has no results
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, outcome); err != nil {
		return err
	}
	for i, n := range outcome.Nodes {
		outcome.Nodes[i].Name = strings.Split(n.ID, ".")[2] // kind.project.name
	}
	return nil
}

func (t *Target) node(id string) node {
	for _, n := range t.nodes {
		if n.ID == id {
			return n
		}
	}
	return node{}
}

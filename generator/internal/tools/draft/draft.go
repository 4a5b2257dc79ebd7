// Package draft writes a first contract, from nothing, a sample file or a dbt
// source, and marks what it guessed.
package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/validate"
)

// The marks that start the comment on a value that was guessed, and on one that
// is left for the user.
const (
	GuessMark = "GUESS: "
	TodoMark  = "TODO: "
)

// Choices are what the user has settled. Whatever is empty is guessed.
type Choices struct {
	Name                 string
	Key                  []string
	Event, Arrival, Zone string
	Source, Table, Ref   string
	Payload              string
}

// Draft is a contract that is being put together.
type Draft struct {
	Root     *Node
	Comments yamldoc.Comments
	Header   string // comment lines above the contract
	Footer   string // and below it
	// Defaults is what tidemark.yml lays under the contract; it may be nil.
	Defaults *Node
}

// New returns an empty draft.
func New(defaults *Node) *Draft { return &Draft{Comments: yamldoc.Comments{}, Defaults: defaults} }

// Set sets the value at a dotted path of keys, unless the value is nil.
func (d *Draft) Set(path string, value *Node) {
	d.Root = With(d.Root, value, strings.Split(path, ".")...)
}

// Has reports whether the draft or the defaults give a value at a dotted path.
func (d *Draft) Has(path string) bool {
	keys := strings.Split(path, ".")
	return d.Root.Get(keys...) != nil || d.Defaults.Get(keys...) != nil
}

// Value returns the text at a dotted path, from the draft or else the defaults.
func (d *Draft) Value(path string) string {
	keys := strings.Split(path, ".")
	return cmp.Or(d.Root.Get(keys...), d.Defaults.Get(keys...), &Node{}).Text
}

// Explain returns the value with a comment.
func (d *Draft) Explain(n *Node, comment string) *Node {
	if n == nil || comment == "" {
		return n
	}
	explained := *n
	d.Comments[&explained] = comment
	return &explained
}

// Guess returns the value marked as a guess, unless there is no reason why.
func (d *Draft) Guess(n *Node, why string) *Node {
	if why == "" {
		return n
	}
	return d.Explain(n, GuessMark+why)
}

// Todo returns a value that holds contract.Todo, with what to put there. Every
// command refuses the contract at that line until the user has done so.
func (d *Draft) Todo(n *Node, what string) *Node { return d.Explain(n, TodoMark+what) }

// SetClocks sets the arrival column and the zone to what was chosen. Where
// nothing gives the zone, it guesses.
func (d *Draft) SetClocks(choices Choices) {
	d.Set("time.arrival", Optional(choices.Arrival))
	d.setZone(choices.Zone)
}

func (d *Draft) setZone(zone string) {
	d.Set("time.zone", Optional(zone))
	if !d.Has("time.zone") {
		d.Set("time.zone", d.Guess(Text("UTC"), "the zone of your business day, such as Asia/Tokyo; it decides every daily total"))
	}
}

// Result is a finished draft, which is a valid contract unless it has Todos.
type Result struct {
	Name    string   `json:"name"`
	File    string   `json:"file"`
	Loaders []string `json:"loaders,omitempty"`
	// Sample is how the draft divides the rows that it was made from.
	Sample *validate.Counts `json:"sample,omitempty"`
	Text   string           `json:"-"`
	// Guesses and Todos have a warning for each marked line.
	Guesses  diag.List          `json:"-"`
	Todos    diag.List          `json:"-"`
	Contract *contract.Contract `json:"-"`
}

// Finish writes the draft for a folder of contracts, and loads it again. A fault
// is shown where its value came from, or else at origin.
func (d *Draft) Finish(folder string, origin diag.Pos) (*Result, error) {
	if !d.Has("time.arrival") && d.Root.Get("time", "recheck") == nil {
		d.leaveOutArrival()
	}
	root := d.ordered(d.Root, "")
	result := &Result{Name: root.Get("name").Text, Text: d.Header + yamldoc.Layout(root, d.Comments) + d.Footer}
	result.File = folder + "/" + result.Name + ".yml"
	var problems diag.List
	result.Contract, problems = contract.Parse(result.File, []byte(result.Text), d.Defaults)
	written, _ := yamldoc.Parse(result.File, []byte(result.Text))
	sources := map[diag.Pos]*Node{}
	walkTogether(root, written, "", 1, func(own, written *Node, path string, line int) {
		if own.Pos.File != "" {
			sources[written.Pos] = own
		}
		if why, ok := strings.CutPrefix(d.Comments[own], GuessMark); ok {
			result.Guesses = append(result.Guesses, diag.Diagnostic{
				Pos: diag.Pos{File: result.File, Line: line}, Severity: diag.Warning, Rule: "guess",
				Message: fmt.Sprintf("guessed %s%s: %s", path, shown(own), why),
			})
		}
		if what, ok := strings.CutPrefix(d.Comments[own], TodoMark); ok {
			result.Todos = append(result.Todos, diag.Diagnostic{
				Pos: diag.Pos{File: result.File, Line: line}, Severity: diag.Warning, Rule: "todo", Message: path + " is left to you: " + what,
			})
		}
	})
	problems = slices.DeleteFunc(problems, func(problem diag.Diagnostic) bool {
		return slices.ContainsFunc(result.Todos, func(todo diag.Diagnostic) bool {
			return todo.Pos.File == problem.Pos.File && todo.Pos.Line == problem.Pos.Line
		})
	})
	if result.Contract != nil || problems.Err() == nil {
		return result, nil
	}
	for i, problem := range problems {
		if source := sources[problem.Pos]; source != nil {
			problems[i].Pos, problems[i].Source = source.Pos, source.Line
		} else if problem.Pos.File == result.File {
			problems[i].Pos, problems[i].Source = origin, ""
		}
	}
	return nil, problems
}

func shown(n *Node) string {
	if text, ok := yamldoc.Flow(n); ok && n.Kind != yamldoc.Map {
		return " = " + text
	}
	return ""
}

// walkTogether visits a tree beside the one that was read back from its text.
// A value's line is that of its key.
func walkTogether(own, written *Node, path string, line int, visit func(own, written *Node, path string, line int)) {
	if written == nil || len(own.Items) != len(written.Items) || len(own.Entries) != len(written.Entries) {
		return
	}
	visit(own, written, path, line)
	for i, entry := range own.Entries {
		inner := strings.TrimPrefix(path+"."+entry.Key.Text, ".")
		key := written.Entries[i].Key
		visit(entry.Key, key, inner, key.Pos.Line)
		walkTogether(entry.Value, written.Entries[i].Value, inner, key.Pos.Line, visit)
	}
	for i, item := range own.Items {
		inner := path
		if name := item.Get("name"); name != nil {
			inner += "." + name.Text
		}
		walkTogether(item, written.Items[i], inner, written.Items[i].Pos.Line, visit)
	}
}

var contractKeys = contract.Keys()

// rank is where a key path, or the first key under it, comes in the reference.
func rank(path string) int {
	return slices.IndexFunc(contractKeys, func(key string) bool { return key == path || strings.HasPrefix(key, path+".") })
}

// ordered puts a contract's keys in the order of its reference.
func (d *Draft) ordered(n *Node, prefix string) *Node {
	if path := strings.TrimSuffix(prefix, "."); path != "" && (rank(path) < 0 || contractKeys[rank(path)] == path) {
		return n
	}
	sorted := *n
	sorted.Items, sorted.Entries = slices.Clone(n.Items), slices.Clone(n.Entries)
	for i, item := range n.Items {
		sorted.Items[i] = d.ordered(item, prefix)
	}
	for i, entry := range n.Entries {
		sorted.Entries[i].Value = d.ordered(entry.Value, prefix+entry.Key.Text+".")
	}
	slices.SortStableFunc(sorted.Entries, func(a, b yamldoc.Entry) int { return rank(prefix+a.Key.Text) - rank(prefix+b.Key.Text) })
	d.Comments[&sorted] = d.Comments[n]
	return &sorted
}

// PatternFault returns why a contract cannot have a pattern, or "" if it can.
func PatternFault(pattern string) string {
	const trial = `{name: c, version: 1, source: {ref: r}, grain: {key: k}, time: {event: e, arrival: a, zone: UTC},
fields: [{name: e, type: date}, {name: k, type: string, pattern: %q}]}`
	if c, problems := contract.Parse("", fmt.Appendf(nil, trial, pattern), nil); c == nil {
		return problems[0].Message
	}
	return ""
}

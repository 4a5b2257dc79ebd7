package odcs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// document reads ODCS and remembers what was taken from it, so that the rest
// can be listed.
type document struct {
	yamldoc.Reader
	root    *node
	taken   map[*node]bool
	reasons map[*node]string // why a value could not be carried over
}

var supportedVersion = regexp.MustCompile(`^v?3\.[012](\.\d+)?$`)

func parse(file string, data []byte) (*document, error) {
	root, problems := yamldoc.Parse(file, data)
	if root == nil || problems.HasErrors() {
		return nil, problems
	}
	d := &document{root: root, taken: map[*node]bool{}, reasons: map[*node]string{}}
	switch version := d.text(root.Get("apiVersion")); {
	case d.text(root.Get("kind")) != "DataContract":
		d.Errorf(root, "not-odcs", "the file is not an ODCS contract: it lacks kind: DataContract")
	case version == "":
		d.Errorf(root, "not-odcs", "the file lacks apiVersion").Hint = "tidemark reads ODCS 3.0 to 3.2"
	case !supportedVersion.MatchString(version):
		d.Errorf(root.Get("apiVersion"), "not-odcs", "tidemark reads ODCS 3.0 to 3.2, not %s", diag.Quote(version))
	}
	return d, d.Diags.Err()
}

// get returns the value under some keys. To ODCS a null is no value.
func get(n *node, keys ...string) *node {
	if value := n.Get(keys...); !value.Is(yamldoc.Null) {
		return value
	}
	return nil
}

// take marks a value as carried over, with all that is in it.
func (d *document) take(n *node) *node {
	if n == nil || n.Kind == yamldoc.Null {
		return nil
	}
	d.taken[n] = true
	return n
}

func (d *document) text(n *node) string { return d.String(d.take(n)) }

func (d *document) isTrue(n *node) bool { return d.Bool(d.take(n)) }

// first takes the first of some keys that has a value.
func (d *document) first(n *node, keys ...string) *node {
	for _, key := range keys {
		if value := get(n, key); value != nil {
			return d.take(value)
		}
	}
	return nil
}

// maps returns the items of a list of maps.
func (d *document) maps(n *node) []*node {
	return slices.DeleteFunc(slices.Clone(d.List(n)), func(item *node) bool {
		d.Entries(item)
		return item.Kind != yamldoc.Map
	})
}

// refuse leaves a value out, and says why.
func (d *document) refuse(n *node, reason string) {
	delete(d.taken, n)
	d.reasons[n] = reason
}

// own returns the keys in an element's custom property for tidemark.
func (d *document) own(element *node) *node {
	for _, property := range d.maps(get(element, "customProperties")) {
		if name := get(property, "property"); name != nil && name.Text == customProperty {
			value := get(d.take(property), "value")
			if d.Entries(value); value.Is(yamldoc.Map) {
				return value
			}
		}
	}
	return nil
}

// omission is one key that was not carried over, wherever it stands.
type omission struct {
	first *node
	count int
}

// leftOver lists what was not taken: a notice for each kind of key, or a
// warning where it is a rule that rows will not be held to.
func (d *document) leftOver() diag.List {
	found := map[[2]string]*omission{}
	var visit func(key, n *node, path string)
	visit = func(key, n *node, path string) {
		switch {
		case d.taken[n], saysNothing(n):
		case d.touched(n):
			for _, entry := range n.Entries {
				visit(entry.Key, entry.Value, strings.TrimPrefix(path+"."+entry.Key.Text, "."))
			}
			for _, item := range n.Items {
				visit(item, item, path+"[]")
			}
		default:
			id := [2]string{path, d.reasons[n]}
			if found[id] == nil {
				found[id] = &omission{first: key}
			}
			found[id].count++
		}
	}
	visit(d.root, d.root, "")
	var list diag.List
	for id, o := range found {
		message := "not carried over: " + id[0]
		if o.count > 1 {
			message += fmt.Sprintf(" (%d times)", o.count)
		}
		severity := diag.Notice
		if id[1] != "" || ruleKey.MatchString(id[0]) {
			severity = diag.Warning
		}
		list = append(list, diag.Diagnostic{
			Pos: diag.Pos{File: o.first.Pos.File, Line: o.first.Pos.Line}, Severity: severity, Rule: "not-carried", Message: message, Hint: id[1],
		})
	}
	return list.Sorted()
}

var ruleKey = regexp.MustCompile(`\.(quality(\[\])?|logicalTypeOptions(\.\w+)?|enum)$`)

// touched reports whether anything inside n was taken or refused.
func (d *document) touched(n *node) bool {
	within := func(inner *node) bool { return d.taken[inner] || d.reasons[inner] != "" || d.touched(inner) }
	return slices.ContainsFunc(n.Items, within) || slices.ContainsFunc(n.Entries, func(entry yamldoc.Entry) bool { return within(entry.Value) })
}

// saysNothing reports an empty value, or a flag that is off.
func saysNothing(n *node) bool {
	return n.Kind == yamldoc.Null || len(n.Items)+len(n.Entries) == 0 && (n.Text == "" || n.Plain() == false)
}

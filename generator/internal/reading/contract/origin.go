package contract

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// Steps returns the way to the value: a string for each key or member, and an
// int for each element of an array. The first step is always a string.
func (o Origin) Steps() []any {
	var steps []any
	for i, name := range o.Path {
		steps = append(steps, name)
		if o.Indexes != nil {
			for _, index := range o.Indexes[i] {
				steps = append(steps, index)
			}
		}
	}
	return steps
}

// Equal reports whether both are the same place.
func (o Origin) Equal(other Origin) bool {
	return o.InPayload == other.InPayload && slices.Equal(o.Steps(), other.Steps())
}

// Dotted returns the path as dotted text, such as items[0].sku.
func (o Origin) Dotted() string {
	var text strings.Builder
	for _, step := range o.Steps() {
		if index, ok := step.(int); ok {
			fmt.Fprintf(&text, "[%d]", index)
		} else {
			fmt.Fprintf(&text, ".%s", step)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}

// Origins returns every place that the field can be read from: its own, its
// fallback and its former one.
func (f *Field) Origins() []Origin {
	origins := []Origin{f.Origin}
	if f.Fallback != nil {
		origins = append(origins, *f.Fallback)
	}
	if f.RenamedFrom != nil {
		origins = append(origins, f.RenamedFrom.Origin)
	}
	return origins
}

// SecretsIn returns the sensitive fields whose values are, or lie inside, those of another field.
func (c *Contract) SecretsIn(f *Field) (secrets []*Field) {
	fromColumn := func(o Origin) []string {
		steps := o.Steps()
		if o.InPayload {
			steps = slices.Insert(steps, 0, any(c.Source.Payload))
		}
		// Columns have no case, and masking too much does no harm.
		return mapped(steps, func(step any) string { return strings.ToLower(fmt.Sprint(step)) })
	}
	holds := func(inner Origin) bool {
		return slices.ContainsFunc(f.Origins(), func(outer Origin) bool {
			place, within := fromColumn(outer), fromColumn(inner)
			return len(place) <= len(within) && slices.Equal(place, within[:len(place)])
		})
	}
	for _, other := range c.Fields {
		if other.Sensitive && !f.Sensitive && slices.ContainsFunc(other.Origins(), holds) {
			secrets = append(secrets, other)
		}
	}
	return secrets
}

// Masks reports whether a field's raw values are hidden wherever they would be shown.
func (c *Contract) Masks(f *Field) bool { return f.Sensitive || len(c.SecretsIn(f)) > 0 }

func (p *parser) origin(n *node, name string) Origin {
	if column := n.Get("column"); column != nil {
		p.conflict(n.Key("path"), "path does not go with column", "keep one of them")
		return p.path(column, false)
	}
	inPayload := p.c.Source.Payload != ""
	if path := n.Get("path"); path != nil {
		return p.path(path, inPayload)
	}
	return Origin{InPayload: inPayload, Path: []string{name}}
}

func (p *parser) fallback(n *node, first Origin) *Origin {
	if n == nil {
		return nil
	}
	fallback := p.path(n, first.InPayload)
	if fallback.Equal(first) {
		p.conflict(n, "fallback names the place that the field is read from first", "give another place, such as before.id")
	}
	return &fallback
}

const highestIndex = 999

var (
	lastIndex = regexp.MustCompile(`^(.+)\[([0-9]{1,9})\]$`)
	// jsonPathIndex matches what JSONPath would take for elements, such as [*], [-1] or [0:2].
	jsonPathIndex = regexp.MustCompile(`\[(\*|[-0-9:, ]+|\?.*)\]`)
)

// path reads dotted text, in which [0] takes an element of an array, or a list
// whose parts are taken as they are written.
func (p *parser) path(n *node, inPayload bool) Origin {
	const asList = `for a name that holds a dot or brackets, write the path as a list: [a, "b.c"]`
	origin := Origin{InPayload: inPayload}
	if n.Is(yamldoc.List) {
		p.notEmpty(n, "the path is empty")
		origin.Path = mapped(n.Items, p.sourceText)
		return origin
	}
	if n == nil {
		return origin
	}
	origin.Path = strings.Split(p.sourceText(n), ".")
	for i := range origin.Path {
		for match := lastIndex.FindStringSubmatch(origin.Path[i]); match != nil; match = lastIndex.FindStringSubmatch(match[1]) {
			if origin.Indexes == nil {
				origin.Indexes = make([][]int, len(origin.Path))
			}
			index, _ := strconv.Atoi(match[2]) // nine digits always fit
			if index > highestIndex {
				p.invalid(n, "unnest the array in a view, and read that with source.ref", "a path cannot read beyond element %d", highestIndex)
			}
			origin.Path[i], origin.Indexes[i] = match[1], slices.Insert(origin.Indexes[i], 0, index)
		}
	}
	switch {
	case slices.Contains(origin.Path, ""):
		p.invalid(n, asList, "the path %s has an empty part", diag.Quote(n.Text))
	case origin.Path[0] == "$":
		p.invalid(n, "write the keys alone, such as order.total", "a path is not JSONPath, and does not start with $")
	case slices.ContainsFunc(origin.Path, jsonPathIndex.MatchString):
		p.invalid(n, "count from the start, as in items[0].sku; for a row from each element, unnest it in a view and read that with source.ref; "+asList,
			"the path %s does not name one element of an array", diag.Quote(n.Text))
	}
	return origin
}

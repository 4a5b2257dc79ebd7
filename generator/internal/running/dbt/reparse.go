package dbt

import (
	"reflect"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/running/jinja"
)

// parsedNode is a node with what its file read of the invocation that parsed it. Another
// invocation that agrees on all of that would parse it alike, and so takes it as it is.
type parsedNode struct {
	node       *Node
	invocation Invocation
	vars       []string // the names of those that it read
	unique     bool     // it read something that no two invocations share
}

func (g *Graph) parseOrReuse(f *file) (*Node, error) {
	if last := f.lastParsed.Load(); last != nil && last.suits(g.invocation) {
		return last.node, nil
	}
	parsed := &parsedNode{invocation: g.invocation}
	node, err := g.parseNode(f, parsed)
	if err == nil {
		parsed.node = node
		f.lastParsed.Store(parsed)
	}
	return node, err
}

func (p *parsedNode) suits(other Invocation) bool {
	own := p.invocation
	differs := func(name string) bool {
		ownValue, ownIsSet := own.Vars[name]
		otherValue, otherIsSet := other.Vars[name]
		return ownIsSet != otherIsSet || !reflect.DeepEqual(ownValue, otherValue)
	}
	return !p.unique && !slices.ContainsFunc(p.vars, differs) &&
		own.Warehouse == other.Warehouse && own.Database == other.Database && own.Schema == other.Schema &&
		own.Command == other.Command && own.FullRefresh == other.FullRefresh && own.Empty == other.Empty
}

// noteRead is given each name that all the nodes of an invocation share, and returns its value.
func (p *parsedNode) noteRead(name string, value any) any {
	switch name {
	case "invocation_id", "run_started_at", "invocation_args_dict":
		p.unique = true
	case "var":
		return jinja.Func(func(call jinja.Call) any {
			p.vars = append(p.vars, call.Keep(jinja.Arg[string](call.Bind("var_name", "default"), 0)))
			return value.(jinja.Func)(call)
		})
	}
	return value
}

package expression

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// builder turns the grammar's structs into nodes. It keeps the first error, and
// carries on with a null in that place.
type builder struct {
	zone *time.Location
	err  *Error
}

func (b *builder) keep(n *Node, err *Error) *Node {
	if err == nil {
		return n
	}
	if b.err == nil {
		b.err = err
	}
	return &Node{Op: Literal}
}

func node(op Op, offset int, args ...*Node) *Node { return &Node{Op: op, Offset: offset, Args: args} }

func each[T any](parts []T, build func(T) *Node) []*Node {
	nodes := make([]*Node, len(parts))
	for i, part := range parts {
		nodes[i] = build(part)
	}
	return nodes
}

// joined gives one node for all the terms of an and, an or or a ||.
func joined(op Op, terms []*Node) *Node {
	if len(terms) == 1 {
		return terms[0]
	}
	n := node(op, terms[0].Offset)
	for _, term := range terms {
		if term.Op == op {
			n.Args = append(n.Args, term.Args...)
		} else {
			n.Args = append(n.Args, term)
		}
	}
	return n
}

func (b *builder) disjunction(d *disjunction) *Node { return joined(Or, each(d.Terms, b.conjunction)) }
func (b *builder) conjunction(c *conjunction) *Node { return joined(And, each(c.Terms, b.negation)) }
func (b *builder) chain(c *chain) *Node             { return joined(Concat, each(c.Terms, b.sum)) }

func (b *builder) negation(g *negation) *Node {
	n := b.chain(g.Subject)
	if t := g.Test; t != nil {
		n = node(IsNull, t.Pos.Offset, n)
		switch {
		case t.Other != nil:
			n.Op, n.Args = Op(strings.Replace(t.Comparison, "<>", "!=", 1)), append(n.Args, b.chain(t.Other))
		case t.List != nil:
			n.Op, n.Args = In, append(n.Args, each(t.List, b.disjunction)...)
		case t.Bounds != nil:
			n.Op, n.Args = Between, append(n.Args, each(t.Bounds, b.chain)...)
		}
		if t.Not || t.IsNot {
			n = node(Not, n.Offset, n)
		}
	}
	for range g.Nots {
		n = node(Not, g.Pos.Offset, n)
	}
	return n
}

func (b *builder) sum(s *sum) *Node {
	n := b.product(s.First)
	for _, next := range s.Rest {
		n = node(Op(next.Operator), next.Pos.Offset, n, b.product(next.Operand))
	}
	return n
}

func (b *builder) product(p *product) *Node {
	n := b.signed(p.First)
	for _, next := range p.Rest {
		n = node(Op(next.Operator), next.Pos.Offset, n, b.signed(next.Operand))
	}
	return n
}

func (b *builder) signed(s *signed) *Node {
	var n *Node
	minuses := len(s.Minuses)
	if minuses > 0 && s.Operand.Number != "" {
		// The sign is part of the literal, because the lowest integer has no positive twin.
		n, minuses = b.keep(number("-"+s.Operand.Number, s.Pos.Offset)), minuses-1
	} else {
		n = b.operand(s.Operand)
	}
	for range minuses {
		n = node(Negate, s.Pos.Offset, n)
	}
	return n
}

func (b *builder) operand(o *operand) *Node {
	at := o.Pos.Offset
	switch {
	case o.Number != "":
		return b.keep(number(o.Number, at))
	case o.Text != "":
		return literal(String, unquote(o.Text), at)
	case o.Constant == "null":
		return literal("", nil, at)
	case o.Constant != "":
		return literal(Boolean, o.Constant == "true", at)
	case o.Quoted != "":
		return &Node{Op: Column, Name: unquote(o.Quoted), Offset: at}
	case o.Group != nil:
		return b.disjunction(o.Group)
	case o.Case != nil:
		return b.choice(o.Case, at)
	case o.Word.Text != "":
		return b.keep(timeLiteral(o.Word.Name, unquote(o.Word.Text), b.zone, at))
	case o.Word.IsCall:
		return b.keep(b.call(o.Word, at))
	}
	return &Node{Op: Column, Name: o.Word.Name, Offset: at}
}

func unquote(quoted string) string {
	quote := quoted[:1]
	return strings.ReplaceAll(quoted[1:len(quoted)-1], quote+quote, quote)
}

func (b *builder) choice(c *choice, at int) *Node {
	n := node(Case, at)
	if c.Subject != nil {
		n = node(CaseOf, at, b.disjunction(c.Subject))
	}
	for _, branch := range c.Branches {
		n.Args = append(n.Args, b.disjunction(branch.When), b.disjunction(branch.Then))
	}
	otherwise := literal("", nil, at)
	if c.Else != nil {
		otherwise = b.disjunction(c.Else)
	}
	n.Args = append(n.Args, otherwise)
	return n
}

// function is how a function is called: with fewest to most arguments.
type function struct {
	op           Op
	fewest, most int
	example      string
}

var functions = map[string]function{
	"abs":         {Abs, 1, 1, "abs(amount)"},
	"round":       {Round, 1, 2, "round(amount, 2)"},
	"coalesce":    {Coalesce, 2, maxBytes, "coalesce(discount, 0)"},
	"nullif":      {NullIf, 2, 2, "nullif(name, '')"},
	"least":       {Least, 2, maxBytes, "least(amount, 100)"},
	"greatest":    {Greatest, 2, maxBytes, "greatest(amount, 0)"},
	"lower":       {Lower, 1, 1, "lower(name)"},
	"upper":       {Upper, 1, 1, "upper(name)"},
	"trim":        {Trim, 1, 1, "trim(name)"},
	"length":      {Length, 1, 1, "length(name)"},
	"substr":      {Substr, 2, 3, "substr(name, 1, 3)"},
	"substring":   {Substr, 2, 3, "substr(name, 1, 3)"},
	"year":        {Year, 1, 1, "year(ordered_at)"},
	"month":       {Month, 1, 1, "month(ordered_at)"},
	"day":         {Day, 1, 1, "day(ordered_at)"},
	"day_of_week": {DayOfWeek, 1, 1, "day_of_week(ordered_at)"},
	"hour":        {Hour, 1, 1, "hour(ordered_at)"},
	"minute":      {Minute, 1, 1, "minute(ordered_at)"},
	"date":        {DateOf, 1, 1, "date(ordered_at)"},
	"extract":     {"", 1, 1, "extract(hour from ordered_at)"},
	"date_trunc":  {StartOfHour, 2, 2, "date_trunc('hour', ordered_at)"},
}

var timeParts = map[string]Op{
	"year": Year, "month": Month, "day": Day, "day_of_week": DayOfWeek, "isodow": DayOfWeek,
	"hour": Hour, "minute": Minute, "date": DateOf,
}

func (b *builder) call(w *word, at int) (*Node, *Error) {
	name := strings.ToLower(w.Name)
	f, known := functions[name]
	if !known {
		if err := lacks(name, at); err != nil {
			return nil, err
		}
		return nil, refuse(at, suggest(name, functions), "there is no function %s", w.Name)
	}
	args := each(w.Args, b.disjunction)
	if len(args) < f.fewest || len(args) > f.most || (w.From != nil) != (name == "extract") {
		return nil, refuse(at, "write it as in "+f.example, "%s does not take these arguments", name)
	}
	switch name {
	case "round":
		if len(args) == 1 {
			args = append(args, literal(Integer, int64(0), at))
		}
	case "extract":
		part := strings.ToLower(args[0].Name)
		if f.op, known = timeParts[part]; !known {
			if err := lacks(part, args[0].Offset); err != nil {
				return nil, err
			}
			return nil, refuse(args[0].Offset, suggest(part, timeParts), "extract does not take this part")
		}
		args = []*Node{b.disjunction(w.From)}
	case "date_trunc":
		if unit, _ := args[0].Value.(string); !strings.EqualFold(unit, "hour") {
			return nil, refuse(args[0].Offset,
				"write "+f.example+"; date(x) gives the day, and a model's period gives weeks and months",
				"the first argument of date_trunc must be 'hour'")
		}
		args = args[1:]
	}
	return node(f.op, at, args...), nil
}

func suggest[T any](word string, known map[string]T) string {
	return diag.Suggest(word, slices.Sorted(maps.Keys(known)))
}

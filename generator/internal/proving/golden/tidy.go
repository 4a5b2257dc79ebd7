package golden

import (
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/sqltext"
)

// tidy indents a statement by its structure, because Jinja pastes a macro's
// lines in as they stand in the macro. It changes only the space around lines,
// and gives a subquery of several lines its own. The flag says whether a
// backslash escapes a quote in this dialect.
func tidy(statement string, backslashEscapes bool) string {
	l := layout{open: []block{{margin: -1}}}
	tokens := tokenize(strings.TrimSpace(statement), backslashEscapes)
	breakSubqueries(tokens)
	for start, end := 0, 1; start < len(tokens); start, end = end, end+1 {
		for end < len(tokens) && tokens[end].breaks == 0 {
			end++
		}
		l.line(tokens[start:end])
	}
	l.flush(0)
	text := strings.TrimSuffix(l.out.String(), "\n")
	if len(tokens) > 0 && tokens[len(tokens)-1].isComment {
		text += "\n"
	}
	return text + ";\n"
}

type token struct {
	text      string
	isComment bool
	space     string // before it
	breaks    int    // line breaks in that space
}

func tokenize(sql string, backslashEscapes bool) []token {
	// Without dollar quotes, the body of a function is indented like other SQL.
	syntax := sqltext.Syntax{DottedWords: true}
	if backslashEscapes {
		syntax.EscapesIn = "'\"`"
	}
	tokens, end := make([]token, 0, len(sql)/6), 0
	for t := range syntax.Tokens(sql) {
		space := sql[end:t.Offset]
		tokens, end = append(tokens, token{t.Text, t.IsComment, space, strings.Count(space, "\n")}), t.End()
	}
	return tokens
}

func breakSubqueries(tokens []token) {
	var opened []int
	lastBreak := 0
	for i, t := range tokens {
		if t.breaks > 0 {
			lastBreak = i
		}
		if t.text == "(" {
			opened = append(opened, i)
		} else if t.text == ")" && len(opened) > 0 {
			first := opened[len(opened)-1] + 1
			opened = opened[:len(opened)-1]
			if word := tokens[first].text; lastBreak >= first && (word == "select" || word == "with") {
				tokens[first].breaks, tokens[i].breaks = max(tokens[first].breaks, 1), max(t.breaks, 1)
			}
		}
	}
}

// block is an open parenthesis or case expression, or the statement itself.
type block struct {
	margin int // of the line that opened it
	isCase bool
	clause string // the last clause keyword that started a line in it
}

var clauses = []string{
	"with", "select", "delete", "from", "join", "left", "right", "inner", "full", "cross", "where",
	"group", "having", "qualify", "window", "partition", "order", "limit", "union", "except", "intersect",
}

type layout struct {
	out      strings.Builder
	open     []block
	comments [][]token // wait for the margin of the line that they describe
}

func (l *layout) line(tokens []token) {
	if len(tokens) == 1 && tokens[0].isComment {
		l.comments = append(l.comments, tokens)
		return
	}
	margin := l.margin(tokens)
	l.flush(margin)
	l.write(tokens, margin)
	for _, t := range tokens {
		switch last := len(l.open) - 1; {
		case t.text == "(" || t.text == "case":
			l.open = append(l.open, block{margin: margin, isCase: t.text == "case"})
		case last > 0 && l.open[last].closedBy(t.text):
			margin = min(margin, l.open[last].margin)
			l.open = l.open[:last]
		}
	}
}

func (b block) closedBy(word string) bool {
	return word == ")" && !b.isCase || word == "end" && b.isCase
}

func (l *layout) margin(tokens []token) int {
	word, inner := tokens[0].text, &l.open[len(l.open)-1]
	isCall := len(tokens) > 1 && tokens[1].text == "(" && tokens[1].space == ""
	switch {
	case inner.closedBy(word):
		return max(inner.margin, 0)
	case inner.isCase && (word == "when" || word == "else"):
		return inner.margin + 1
	case inner.isCase:
		return inner.margin + 2
	case slices.Contains(clauses, word) && !isCall:
		inner.clause = word
		return inner.margin + 1
	}
	margin := inner.margin + 1
	if inner.clause != "" && inner.clause != "with" {
		margin++
	}
	if word == "as" {
		margin++
	}
	return margin
}

func (l *layout) flush(margin int) {
	for _, comment := range l.comments {
		l.write(comment, margin)
	}
	l.comments = l.comments[:0]
}

func (l *layout) write(tokens []token, margin int) {
	if tokens[0].breaks > 1 {
		l.out.WriteByte('\n')
	}
	l.out.WriteString(strings.Repeat("    ", margin))
	for i, t := range tokens {
		if i > 0 {
			l.out.WriteString(t.space)
		}
		l.out.WriteString(t.text)
	}
	l.out.WriteByte('\n')
}

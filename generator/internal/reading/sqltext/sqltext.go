// Package sqltext splits SQL into tokens. That is enough to find its end, its names
// and its literals; whether it is valid is for the warehouse to say.
package sqltext

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Syntax is what a dialect adds to standard quotes and comments.
type Syntax struct {
	EscapesIn    string // the quotes within which a backslash escapes
	LineComment  string // an opener beside --
	TripleQuotes bool   // '''text'''
	DollarQuotes bool   // $$text$$
	EscapeTexts  bool   // e'text', in which a backslash escapes
	DottedWords  bool   // whether t.end and 1.5 are each one word
}

// Of returns the syntax of a warehouse's dialect.
func Of(dialect string) Syntax {
	switch dialect {
	case "bigquery":
		return Syntax{EscapesIn: `'"`, LineComment: "#", TripleQuotes: true}
	case "snowflake":
		return Syntax{EscapesIn: `'`, LineComment: "//", DollarQuotes: true}
	case "spark":
		return Syntax{EscapesIn: `'"`}
	}
	return Syntax{DollarQuotes: true, EscapeTexts: true}
}

// Token is a word, a quoted text, a comment, an opener of Jinja or one other
// character. A quote or a comment that is never closed is just its opener.
type Token struct {
	Text      string
	Offset    int
	IsComment bool
}

// End is the offset just after the token.
func (t Token) End() int { return t.Offset + len(t.Text) }

// Name returns a word, or a quoted name without its quotes, in lower case.
func (t Token) Name() string { return strings.ToLower(strings.Trim(t.Text, "\"`")) }

// Tokens yields all but the space.
func (s Syntax) Tokens(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for at := 0; at < len(sql); {
			if char := sql[at]; char == ' ' || char == '\n' || char == '\t' || char == '\r' || char == '\f' {
				at++
				continue
			}
			length, isComment := s.measure(sql[at:])
			if !yield(Token{sql[at : at+length], at, isComment}) {
				return
			}
			at += length
		}
	}
}

// measure looks at the token that SQL starts with.
func (s Syntax) measure(sql string) (length int, isComment bool) {
	starts := func(opener string) bool { return strings.HasPrefix(sql, opener) }
	switch first := sql[0]; {
	case first == '\'' || first == '"' || first == '`':
		length = s.quotedLength(sql)
	case starts("--") || s.LineComment != "" && starts(s.LineComment):
		comment, _, _ := strings.Cut(sql, "\n")
		return len(strings.TrimRight(comment, " \t")), true
	case starts("/*"):
		length = through(sql, 2, "*/", false)
		return max(length, 2), length > 0
	case first == '{' && (starts("{{") || starts("{%") || starts("{#")):
		length = 2
	case s.DollarQuotes && starts("$$"):
		length = through(sql, 2, "$$", false)
	case s.EscapeTexts && (starts("e'") || starts("E'")):
		length = through(sql, 2, "'", true)
	default:
		length = s.wordLength(sql)
	}
	if length == 0 {
		_, length = utf8.DecodeRuneInString(sql)
	}
	return length, false
}

func (s Syntax) quotedLength(sql string) (length int) {
	quote := sql[:1]
	if s.TripleQuotes && quote != "`" && strings.HasPrefix(sql[1:], quote+quote) {
		if length = through(sql, 3, sql[:3], true); length > 0 {
			return length
		}
	}
	if strings.Contains(s.EscapesIn, quote) {
		return through(sql, 1, quote, true)
	}
	// A doubled quote stays within the text.
	for strings.HasPrefix(sql[length:], quote) {
		end := through(sql, length+1, quote, false)
		if end == 0 {
			break
		}
		length = end
	}
	return length
}

// through returns the offset just after the next closer, or 0 if there is none.
func through(sql string, from int, closer string, backslashEscapes bool) int {
	for at := from; at < len(sql); at++ {
		if sql[at] == closer[0] && strings.HasPrefix(sql[at:], closer) {
			return at + len(closer)
		}
		if backslashEscapes && sql[at] == '\\' {
			at++
		}
	}
	return 0
}

func (s Syntax) wordLength(sql string) int {
	for at, char := range sql {
		if !unicode.IsLetter(char) && !unicode.IsNumber(char) && char != '_' && (char != '.' || !s.DottedWords) {
			return at
		}
	}
	return len(sql)
}

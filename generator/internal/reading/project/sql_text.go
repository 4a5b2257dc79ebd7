package project

import (
	"regexp"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/warehouse"
)

// This file splits a user's SQL into tokens. That is enough to find its end and its
// names; whether it is valid is for the warehouse to say.

// sqlToken is a word, a quoted text, an opener of Jinja or one other character.
type sqlToken struct {
	text   string
	offset int
}

// name returns a word, or a quoted name without its quotes, in lower case.
func (t sqlToken) name() string { return strings.ToLower(strings.Trim(t.text, "\"`")) }

// tokenPattern matches one token or one comment, which is then its first group.
func tokenPattern(w warehouse.Warehouse) *regexp.Regexp {
	comments := []string{`--[^\n]*`, `/\*.*?\*/`}
	escaped := func(quote string) string { return quote + `(?:\\.|[^\\` + quote + `])*` + quote }
	texts := []string{`[eE]` + escaped(`'`), `'[^']*'`, `"[^"]*"`, `\$\$.*?\$\$`}
	switch w.Dialect {
	case "bigquery":
		comments = append(comments, `#[^\n]*`)
		texts = []string{`'''(?:\\.|[^\\])*?'''`, `"""(?:\\.|[^\\])*?"""`, escaped(`'`), escaped(`"`)}
	case "snowflake":
		comments = append(comments, `//[^\n]*`)
		texts = []string{escaped(`'`), `"[^"]*"`, `\$\$.*?\$\$`}
	case "spark":
		texts = []string{escaped(`'`), escaped(`"`)}
	}
	return regexp.MustCompile(`(?s)(` + strings.Join(comments, "|") + `)|` + strings.Join(texts, "|") +
		"|`[^`]*`" + `|\{[{%#]|/\*|[\pL\pN_]+|\S`)
}

// sqlTokens leaves out the comments.
func sqlTokens(text string, w warehouse.Warehouse) (tokens []sqlToken) {
	for _, match := range tokenPattern(w).FindAllStringSubmatchIndex(text, -1) {
		if isComment := match[2] >= 0; !isComment {
			tokens = append(tokens, sqlToken{text[match[0]:match[1]], match[0]})
		}
	}
	return tokens
}

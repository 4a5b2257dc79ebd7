// Package mention finds the names of tidemark's macros in a dbt file. A var, a tag, a
// column or a SQL function may have such a name too, so only Jinja's code counts.
package mention

import (
	"regexp"
	"strings"
)

// Prefix starts the name of each of tidemark's macros.
const Prefix = "tidemark_"

// Kind says how a name is used.
type Kind int

// A Value may also be a variable, or a macro of a package.
const (
	Value Kind = iota
	Call
	Definition
)

// Mention is one use of a name.
type Mention struct {
	Dialect string // what stands before Name, such as bigquery__
	Name    string
	Offset  int // of Name
	Kind    Kind
}

var (
	// Only the last choice opens code.
	outside = regexp.MustCompile(`(?s)\{#.*?#\}|\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}|\{[{%]`)
	inside  = regexp.MustCompile(`(?s)\\.|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\w+|%\}|[{}]`)
	name    = regexp.MustCompile(`^([a-z0-9]+__)?(` + Prefix + `\w+)$`)
)

// All returns the mentions in a text, in their order.
func All(text string) []Mention { return from(text, 0) }

func from(text string, at int) (found []Mention) {
	for last := strings.LastIndex(text[at:], Prefix) + at; at < last; {
		span := outside.FindStringIndex(text[at:])
		if span == nil {
			break
		}
		if at += span[1]; span[1]-span[0] == len("{{") {
			found, at = inTag(found, text, at)
		}
	}
	return found
}

// inTag adds the mentions up to the end of a tag, and returns where that is.
func inTag(found []Mention, text string, at int) ([]Mention, int) {
	previous, depth := "", 0
	for {
		span := inside.FindStringIndex(text[at:])
		if span == nil {
			return found, len(text)
		}
		start, end := at+span[0], at+span[1]
		switch token := text[start:end]; {
		case token == "%}", token == "}" && depth == 0:
			return found, end
		case token == "{":
			depth++
		case token == "}":
			depth--
		case token[0] != '\'' && token[0] != '"':
			kind := Value
			if previous == "macro" {
				kind = Definition
			} else if text[start-1] != '.' && strings.HasPrefix(strings.TrimLeft(text[end:], " \t"), "(") {
				kind = Call
			}
			found = add(found, token, start, kind)
		case previous == "dispatch":
			found = add(found, token[1:len(token)-1], start+1, Call)
		default: // dbt renders a hook's string as a template of its own
			found = append(found, from(text[:end-1], start+1)...)
		}
		previous, at = text[start:end], end
	}
}

func add(found []Mention, word string, offset int, kind Kind) []Mention {
	if !strings.Contains(word, Prefix) {
		return found
	}
	if match := name.FindStringSubmatch(word); match != nil {
		found = append(found, Mention{Dialect: match[1], Name: match[2], Offset: offset + len(match[1]), Kind: kind})
	}
	return found
}

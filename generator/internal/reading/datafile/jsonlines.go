package datafile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

type jsonLines struct{ text *lines }

var (
	jsonStart     = regexp.MustCompile(`^(\[\s*)?\{\s*["}]`)
	indentedStart = regexp.MustCompile(`^\{[ \t]*[\r\n]+\s*"`)
)

func looksLikeJSON(head []byte) bool { return jsonStart.Match(head) }

func openJSONLines(text *lines, head []byte) (decoder, error) {
	const wanted = "JSON Lines has one object on each line: convert it with "
	switch {
	case bytes.HasPrefix(head, []byte("[")) && looksLikeJSON(head):
		return nil, text.r.fail(1, "the file is one JSON array", wanted+"jq -c '.[]'")
	case indentedStart.Match(head):
		return nil, text.r.fail(1, "the file is indented JSON, with an object over several lines", wanted+"jq -c .")
	}
	return jsonLines{text}, nil
}

func (j jsonLines) next() (Record, error) {
	for {
		line, err := j.text.next()
		if err != nil {
			return Record{}, err
		}
		if strings.TrimSpace(line) == "" {
			continue
		}
		if isTooDeep(line) {
			return Record{}, j.text.r.fail(j.text.number, fmt.Sprintf("the JSON is nested deeper than the limit of %d levels", MaxDepth), "")
		}
		record := Record{Line: j.text.number, JSON: line}
		record.Object, record.Malformed = parseObject(line)
		if len(record.Names) > MaxColumns {
			return Record{}, j.text.r.fail(record.Line, fmt.Sprintf("the object has more keys than the limit of %d", MaxColumns), "")
		}
		return record, nil
	}
}

func isTooDeep(text string) bool {
	if len(text) <= MaxDepth {
		return false
	}
	depth := 0
	for i := 0; i < len(text) && depth <= MaxDepth; i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
	}
	return depth > MaxDepth
}

// parseObject splits a JSON object into its members, or says why text is not
// one. Decoding into a map would lose their order and hide a repeated key.
func parseObject(text string) (Object, string) {
	if !json.Valid([]byte(text)) {
		if strings.HasPrefix(text, "```") {
			return Object{}, "it is a Markdown code fence"
		}
		return Object{}, json.Unmarshal([]byte(text), new(json.RawMessage)).Error()
	}
	i := skipSpace(text, 0)
	if text[i] != '{' {
		return Object{}, "it is another kind of JSON value"
	}
	const usualMembers = 8
	object := Object{Names: make([]string, 0, usualMembers), Values: make([]any, 0, usualMembers)}
	for i = skipSpace(text, i+1); text[i] == '"'; {
		end := stringEnd(text, i)
		object.Names = append(object.Names, unquote(text[i:end]))
		i = skipSpace(text, skipSpace(text, end)+1)
		end = valueEnd(text, i)
		var value any
		if text[i] != 'n' {
			value = JSON(text[i:end])
		}
		object.Values = append(object.Values, value)
		if i = skipSpace(text, end); text[i] == ',' {
			i = skipSpace(text, i+1)
		}
	}
	return object, ""
}

func skipSpace(text string, i int) int {
	for text[i] <= ' ' {
		i++
	}
	return i
}

// stringEnd returns the index after the string that opens at start.
func stringEnd(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

// valueEnd returns the index after the member's value that opens at start.
func valueEnd(text string, start int) int {
	for i, depth := start, 0; ; i++ {
		switch c := text[i]; {
		case depth == 0 && (c == ',' || c == '}' || c <= ' '):
			return i
		case c == '"':
			i = stringEnd(text, i) - 1
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
}

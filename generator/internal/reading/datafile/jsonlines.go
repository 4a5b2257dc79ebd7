package datafile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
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
		if len(line) > MaxDepth && isTooDeep(line) {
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
	depth, inString := 0, false
	for i := 0; i < len(text) && depth <= MaxDepth; i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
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
	parsed := gjson.Parse(text)
	if !parsed.IsObject() {
		return Object{}, "it is another kind of JSON value"
	}
	const usualMembers = 8
	object := Object{Names: make([]string, 0, usualMembers), Values: make([]any, 0, usualMembers)}
	for name, value := range parsed.ForEach {
		object.Names, object.Values = append(object.Names, name.Str), append(object.Values, unlessNull(value.Raw))
	}
	return object, ""
}

package yamldoc

import (
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// Write returns a Go value or a yaml.Node as YAML.
func Write(value any) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(value)
	return text.String(), err
}

// FlowList is a list that Write keeps on one line.
type FlowList []any

// MarshalYAML implements yaml.Marshaler.
func (l FlowList) MarshalYAML() (any, error) {
	var node yaml.Node
	err := node.Encode([]any(l))
	node.Style = yaml.FlowStyle
	return &node, err
}

var (
	plainInBlock = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_ .,;()'/-]*[A-Za-z0-9_.)]$`)
	plainInFlow  = regexp.MustCompile(`^([\pL\pN_]|[-+.]\d)([\pL\pN_ .%/()+;'-]*[\pL\pN_.%/)'])?$`)
	// otherType matches what YAML 1.1 or 1.2 might not read as a string.
	otherType = regexp.MustCompile(`^[^\pL_]|^(?i:y|n|yes|no|on|off|true|false|null)$`)
	duration  = regexp.MustCompile(`^[1-9]\d*[smhdw%]$`)
)

// OneLine returns text as the value of a key, for a template to print. yaml.v3 would
// give text with a line break several lines, and escape emoji.
func OneLine(text string) string { return spelled(text, true, plainInBlock) }

func spelled(text string, isText bool, plain *regexp.Regexp) string {
	if plain.MatchString(text) && (!isText || !otherType.MatchString(text)) {
		return text
	}
	return strconv.Quote(text) // Go's escapes are all YAML's too
}

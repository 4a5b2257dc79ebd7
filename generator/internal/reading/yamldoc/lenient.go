package yamldoc

import (
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// Within { } or [ ], yaml.v3 ends an unquoted value at a question mark, so it
// refuses {url: https://shop.example/?page=2}. That is valid YAML, and dbt reads
// it. Where a text is refused, such marks are hidden behind a private-use
// character for a second try, and put back in the result.
const hiddenQuestionMark = "\U000F003F"

var innerQuestionMarks = regexp.MustCompile(`[^\s\[{,?][ \t]*\?+`)

func hideQuestionMarks(text string) string {
	if strings.Contains(text, hiddenQuestionMark) {
		return text
	}
	return innerQuestionMarks.ReplaceAllStringFunc(text, func(match string) string {
		return strings.ReplaceAll(match, "?", hiddenQuestionMark)
	})
}

func restoreQuestionMarks(n *yaml.Node) {
	n.Value = strings.ReplaceAll(n.Value, hiddenQuestionMark, "?")
	for _, child := range n.Content {
		restoreQuestionMarks(child)
	}
}

// Unmarshal is yaml.Unmarshal for a file that was written for dbt, which
// tidemark has to read as dbt does and is not to judge.
func Unmarshal(data []byte, out any) error {
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		if yaml.Unmarshal([]byte(hideQuestionMarks(string(data))), &document) != nil {
			return err
		}
		restoreQuestionMarks(&document)
	}
	if len(document.Content) == 0 {
		return nil
	}
	return document.Decode(out)
}

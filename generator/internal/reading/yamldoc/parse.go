package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// The limits on a document, all far above real use.
const (
	MaxFileBytes     = 1 << 20
	MaxLineBytes     = 256 << 10
	MaxDepth         = 64
	MaxExpandedBytes = 16 << 20 // with every alias written out

	bytesPerNode = 8 // what a value costs beside its text
)

// Parse reads one YAML document. An empty one is a Null. The node is nil when
// the file cannot be read as a whole; duplicate keys leave it usable.
func Parse(file string, data []byte) (*Node, diag.List) {
	text, problem := Decode(file, data)
	if problem != nil {
		return nil, problem
	}
	p := parser{file: file, lines: strings.Split(text, "\n"), anchors: map[*yaml.Node]*anchor{}, bangs: map[diag.Pos]bool{}}
	for i, line := range p.lines {
		if len(line) > MaxLineBytes {
			p.Errorf(p.at(i+1, 0), "limit", "the line is longer than the limit of %d KiB", MaxLineBytes>>10)
			return nil, p.Diags
		}
		p.noteBangs(i+1, line)
	}
	document := p.onlyDocument(text)
	if retry := (parser{file: file, lines: p.lines}); p.stopped {
		if document = retry.onlyDocument(hideQuestionMarks(text)); document != nil && !retry.stopped {
			restoreQuestionMarks(document)
			p.Diags, p.stopped = nil, false
		}
	}
	if p.stopped {
		return nil, p.Diags
	}
	if document == nil {
		return p.at(1, 1), nil
	}
	root := p.convert(document, 1)
	if p.stopped {
		return nil, p.Diags
	}
	return root, p.Diags
}

type parser struct {
	Reader
	file     string
	lines    []string
	anchors  map[*yaml.Node]*anchor // nil while the anchor's own value is being read
	bangs    map[diag.Pos]bool
	expanded int
	deepest  int
	stopped  bool
}

// anchor is a converted value with what each use of it costs.
type anchor struct {
	node          *Node
	bytes, height int
}

func (p *parser) at(line, col int) *Node {
	node := &Node{Pos: diag.Pos{File: p.file, Line: line, Col: col}}
	if line >= 1 && line <= len(p.lines) {
		node.Line = p.lines[line-1]
	}
	return node
}

// noteBangs marks each "! ", which yaml.v3 drops without a trace before a value.
func (p *parser) noteBangs(number int, line string) {
	col := 0
	for i := range line {
		if col++; strings.HasPrefix(line[i:], "! ") {
			p.bangs[diag.Pos{File: p.file, Line: number, Col: col}] = true
		}
	}
}

func (p *parser) stop(at *Node, rule, format string, args ...any) *diag.Diagnostic {
	p.stopped = true
	return p.Errorf(at, rule, format, args...)
}

func (p *parser) onlyDocument(text string) *yaml.Node {
	var first *yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return first
		}
		if err != nil {
			p.syntaxError(err)
			return nil
		}
		content := document.Content[0]
		if content.Tag == "!!null" && content.Value == "" {
			continue // a stray "---"
		}
		if first != nil {
			p.stop(p.at(document.Line, 1), "second-document", "a second YAML document starts here").
				Hint = "keep one document in each file"
			return nil
		}
		first = content
	}
}

var (
	errorLine     = regexp.MustCompile(`^line (\d+): `)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	// For these, yaml.v3 counts lines from zero.
	grammarError = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
)

// likelyCauses are hard to see, and the YAML error names none of them.
var likelyCauses = []struct{ text, hint string }{
	{"\t", "indent with spaces, not tabs"},
	{"\u00a0", "the line holds a no-break space (U+00A0), as pasted text often does: type a plain space"},
	{"\u3000", "the line holds a full-width space (U+3000): type a plain space"},
	{"\uff1a", "the line holds a full-width colon (U+FF1A): type a plain colon and a space"},
	{"```", "remove the Markdown fence around the YAML"},
	{"[0]", `within { }, quote a path that has brackets: path: "items[0].sku"`},
}

func (p *parser) syntaxError(err error) {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if match := errorLine.FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1]) // only digits match
		message = message[len(match[0]):]
		if grammarError.MatchString(message) {
			line++
		}
	}
	if match := unknownAnchor.FindStringSubmatch(message); match != nil {
		line = p.firstLineWith("*"+match[1], 1, len(p.lines), line)
	}
	hint := "check the indentation from this line on, and quote text that holds any of : # [ ] { } , * &"
	for _, cause := range likelyCauses {
		if found := p.firstLineWith(cause.text, max(line-1, 1), line+1, 0); found != 0 {
			line, hint = found, cause.hint
			break
		}
	}
	if strings.HasPrefix(message, "exceeded max depth") {
		p.tooDeep(p.at(line, 0))
		return
	}
	p.stop(p.at(min(line, len(p.lines)), 0), "yaml-syntax", "not valid YAML: %s", message).Hint = hint
}

func (p *parser) firstLineWith(text string, from, to, otherwise int) int {
	for line := from; line <= min(to, len(p.lines)); line++ {
		if strings.Contains(p.lines[line-1], text) {
			return line
		}
	}
	return otherwise
}

func (p *parser) tooDeep(at *Node) {
	p.stop(at, "limit", "values are nested deeper than the limit of %d levels", MaxDepth)
}

func (p *parser) spend(at *Node, bytes, depth int) {
	p.expanded += bytes
	p.deepest = max(p.deepest, depth)
	switch {
	case p.stopped:
	case depth > MaxDepth:
		p.tooDeep(at)
	case p.expanded > MaxExpandedBytes:
		p.stop(at, "limit", "aliases expand the file past the limit of %d MiB", MaxExpandedBytes>>20)
	}
}

func (p *parser) convert(raw *yaml.Node, depth int) *Node {
	if raw.Kind == yaml.AliasNode {
		at, known := p.at(raw.Line, raw.Column), p.anchors[raw.Alias]
		if known == nil {
			p.stop(at, "yaml-syntax", "the alias *%s does not refer to a finished value", raw.Value).
				Hint = "an alias cannot stand inside its own anchor"
			return at
		}
		p.spend(at, known.bytes, depth+known.height)
		return known.node
	}
	if raw.Anchor == "" {
		return p.value(raw, depth)
	}
	expanded, deepest := p.expanded, p.deepest
	p.deepest = depth
	node := p.value(raw, depth)
	p.anchors[raw] = &anchor{node, p.expanded - expanded, p.deepest - depth}
	p.deepest = max(p.deepest, deepest)
	return node
}

func (p *parser) value(raw *yaml.Node, depth int) *Node {
	node := p.at(raw.Line, raw.Column)
	if p.spend(node, len(raw.Value)+bytesPerNode, depth); p.stopped {
		return node
	}
	if raw.Style&yaml.TaggedStyle != 0 && raw.Tag != "!!str" {
		p.Errorf(node, "yaml-syntax", "%q is a YAML tag, and tags are not supported", raw.Tag).
			Hint = "quote text that starts with !"
	}
	if p.bangs[node.Pos] {
		p.Errorf(node, "yaml-syntax", "a lone ! is a YAML tag, and does not negate").Hint = "quote text that starts with !"
	}
	switch raw.Kind {
	case yaml.SequenceNode:
		node.Kind, node.Items = List, make([]*Node, len(raw.Content))
		for i, item := range raw.Content {
			if node.Items[i] = p.convert(item, depth+1); p.stopped {
				break
			}
		}
	case yaml.MappingNode:
		node.Kind, node.Entries = Map, p.entries(raw, depth)
	default:
		node.Text, node.Quoted = raw.Value, raw.Style != 0
		if raw.Tag != "!!null" {
			node.Kind = Scalar
		}
	}
	return node
}

func (p *parser) entries(raw *yaml.Node, depth int) []Entry {
	var merged []Entry
	entries := make([]Entry, 0, len(raw.Content)/2)
	seen := make(map[string]*Node, len(raw.Content)/2)
	for i := 0; i+1 < len(raw.Content); i += 2 {
		key, value := p.convert(raw.Content[i], depth+1), p.convert(raw.Content[i+1], depth+1)
		switch first := seen[key.Text]; {
		case p.stopped:
			return nil
		case key.Kind == List || key.Kind == Map:
			p.Errorf(key, "yaml-syntax", "a key must be text").Hint = "quote a value that starts with {{"
		case raw.Content[i].Tag == "!!merge":
			merged = append(merged, p.mergedEntries(key, value)...)
		case first != nil:
			p.Errorf(key, "duplicate-key", "the key %q is written twice", key.Text).
				Hint = fmt.Sprintf("remove this one, or the one on line %d", first.Pos.Line)
		default:
			seen[key.Text] = key
			entries = append(entries, Entry{key, value})
		}
	}
	for _, entry := range merged {
		if seen[entry.Key.Text] == nil {
			seen[entry.Key.Text] = entry.Key
			entries = append(entries, entry)
		}
	}
	return entries
}

func (p *parser) mergedEntries(key, value *Node) []Entry {
	var entries []Entry
	for _, source := range OneOrMany(value) {
		if source.Kind != Map {
			p.Errorf(key, "yaml-syntax", "<< takes a map or a list of maps")
		}
		entries = append(entries, source.Entries...)
	}
	return entries
}

package probe

import (
	"encoding/csv"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// guessedTypes are tried in this order for a column that names no type.
var guessedTypes = []target.Type{"integer", "decimal", "boolean", "date", "timestamp", "string"}

// sqlTypes recognises a warehouse's name for a type, as in a seed's column_types.
var sqlTypes = []struct {
	pattern *regexp.Regexp
	is      target.Type
}{
	{regexp.MustCompile(`^(big|small|tiny)?int(eger|\d+)?$`), "integer"},
	{regexp.MustCompile(`^((big)?numeric|decimal|number)\b`), "decimal"},
	{regexp.MustCompile(`^(float|double|real)`), "float"},
	{regexp.MustCompile(`^bool`), "boolean"},
	{regexp.MustCompile(`^date$`), "date"},
	{regexp.MustCompile(`^(datetime|timestamp_ntz)`), "datetime"},
	{regexp.MustCompile(`^timestamp`), "timestamp"},
	{regexp.MustCompile(`^(json|variant)`), "json"},
	{regexp.MustCompile(`^(string|text|n?(var)?char)`), "string"},
}

func typeNamed(name string) target.Type {
	for _, known := range sqlTypes {
		if known.pattern.MatchString(strings.ToLower(strings.TrimSpace(name))) {
			return known.is
		}
	}
	return ""
}

// readFixture reads a seed or a fixture: a CSV file whose header may give a
// column's type after a colon.
func readFixture(p *project.Project, file string, n *node) (target.Input, error) {
	input := target.Input{Source: n.source, Name: n.name}
	invalid := func(line int, format string, args ...any) error {
		return diag.List{diag.Errorf(diag.Pos{File: file, Line: line}, "invalid-fixture", format, args...)}
	}
	text, err := os.ReadFile(onDisk(p, file))
	if err != nil {
		return input, invalid(0, "%v", diag.WithoutPath(err))
	}
	reader := csv.NewReader(strings.NewReader(strings.TrimPrefix(string(text), "\ufeff")))
	reader.LazyQuotes = true
	var records [][]string
	var lines []int
	for {
		record, err := reader.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return input, invalid(bad.Line, "%v", bad.Err)
		} else if errors.Is(err, io.EOF) {
			break
		}
		line, _ := reader.FieldPos(0)
		records, lines = append(records, record), append(lines, line)
	}
	if len(records) == 0 {
		return input, invalid(0, "the file needs a first line that names its columns")
	}
	input.Rows = make([]target.Row, len(records)-1)
	for i, heading := range records[0] {
		name, written, typed := strings.Cut(heading, ":")
		types := guessedTypes
		if named := typeNamed(written); named != "" {
			types = []target.Type{named}
		} else if typed && n.kind != "seed" {
			return input, invalid(lines[0], "%s is not a type such as string, integer, decimal, boolean, date or timestamp", diag.Quote(written))
		} else if name = heading; typeNamed(n.columnTypes[name]) != "" {
			types = []target.Type{typeNamed(n.columnTypes[name])}
		} else if !slices.ContainsFunc(records[1:], func(record []string) bool { return record[i] != "" }) {
			types = []target.Type{"string"}
		}
		misfit := 0
		at := slices.IndexFunc(types, func(t target.Type) bool {
			misfit = slices.IndexFunc(records[1:], func(record []string) bool { _, ok := readCell(t, record[i]); return !ok })
			return misfit < 0
		})
		if at < 0 {
			return input, invalid(lines[misfit+1], "column %s has type %s, so it cannot hold %s", name, types[len(types)-1], diag.Quote(records[misfit+1][i]))
		}
		input.Columns = append(input.Columns, target.Column{Name: strings.TrimSpace(name), Type: types[at]})
		for j, record := range records[1:] {
			value, _ := readCell(types[at], record[i])
			input.Rows[j] = append(input.Rows[j], value)
		}
	}
	return input, nil
}

// readCell reads a time with no offset as UTC, and an empty cell as null, as dbt does in a seed.
func readCell(t target.Type, text string) (value any, ok bool) {
	if text == "" || strings.EqualFold(text, "null") {
		return nil, true
	}
	value, err := scenario.ReadValue(target.Column{Type: t}, text, time.UTC)
	return value, err == nil
}

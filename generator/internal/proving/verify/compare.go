package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

const differs = "differs"

// Mismatch is the first thing that a run got wrong.
type Mismatch struct {
	Run     int // from 1
	At      time.Time
	Subject string // a relation or a test
	Day     *contract.Day
	Problem string
	// Want and Got hold only what differs.
	Want, Got []string
	// Expected is set where the scenario's own expected values were not met,
	// although the files and the evaluator agree.
	Expected bool
	// InSelect is set where the fault is in the user's own select, and says what it is.
	InSelect *diag.Diagnostic
}

// Summary says on one line what went wrong, and when.
func (m *Mismatch) Summary() string {
	text := fmt.Sprintf("run %d at %s: %s %s", m.Run, m.At.Format("2006-01-02 15:04:05 -07:00"), m.Subject, m.Problem)
	if m.Day != nil {
		text += " on " + m.Day.String()
	}
	return text
}

// Detail lists what was wanted and what was there.
func (m *Mismatch) Detail() string {
	const most = 8
	var lines []string
	for i, side := range [][]string{m.Want, m.Got} {
		label := []string{"want: ", "got:  "}[i]
		if len(side) == 0 && m.Problem == differs {
			lines = append(lines, label+"no such row")
		}
		for _, line := range side[:min(len(side), most)] {
			lines = append(lines, label+line)
		}
		if len(side) > most {
			lines = append(lines, fmt.Sprintf("%sand %d more", label, len(side)-most))
		}
	}
	return strings.Join(lines, "\n")
}

func (m *Mismatch) Error() string { return strings.TrimSpace(m.Summary() + "\n" + m.Detail()) }

// fetch reads some columns of a relation as contract values.
func (p *playback) fetch(ctx context.Context, name string, columns []target.Column) (reference.Table, error) {
	rows, err := p.t.Read(ctx, name, columns)
	if err != nil {
		return reference.Table{}, &Mismatch{Subject: name, Problem: "failed", Got: strings.Split(err.Error(), "\n")}
	}
	for _, row := range rows {
		for i, value := range row {
			row[i] = normal(columns[i], value)
		}
	}
	return reference.Table{Columns: columns, Rows: rows}, nil
}

// normal makes equal values look alike.
func normal(column target.Column, value any) contract.Value {
	if t, ok := value.(time.Time); ok && column.Type == "date" {
		return contract.DayOf(t)
	}
	if text, ok := value.(string); ok && column.Type == "json" {
		return normalJSON(text)
	}
	return value
}

// normalJSON respells JSON, since each warehouse has its own way. It keeps every digit.
func normalJSON(text string) string {
	const longestExponent = 400
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
		return text
	}
	if number, ok := value.(json.Number); ok {
		if d, err := decimal.NewFromString(number.String()); err == nil && max(d.Exponent(), -d.Exponent()) < longestExponent {
			return d.String()
		}
	}
	respelt, _ := json.Marshal(value) // it was JSON a moment ago
	return string(respelt)
}

// lines spells each row of a relation, in order.
func (p *playback) lines(name string, table reference.Table) []string {
	raw := name == p.name(contract.Quarantine)
	lines := make([]string, len(table.Rows))
	for i, row := range table.Rows {
		var line strings.Builder
		for j, column := range table.Columns {
			value := normal(column, row[j])
			if text, ok := value.(string); ok && raw {
				value = p.rawText(column.Name, text)
			}
			line.WriteString(" " + column.Name + "=" + spell(value))
		}
		lines[i] = strings.TrimPrefix(line.String(), " ")
	}
	slices.Sort(lines)
	return lines
}

// rawText returns a quarantined text without what a warehouse may change in it.
func (p *playback) rawText(column, text string) contract.Value {
	f := p.c.Field(column)
	switch {
	case text == "":
		return nil
	case f != nil && f.Origin.InPayload, column == p.c.Source.Payload && p.c.Source.PayloadIsJSON:
		return normalJSON(text)
	}
	return text
}

func spell(value contract.Value) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return strconv.Quote(value)
	}
	return typed.Text(value)
}

// without returns the sorted lines that the sorted others do not account for.
func without(lines, others []string) (rest []string) {
	for _, line := range lines {
		at, found := slices.BinarySearch(others, line)
		if others = others[at:]; found {
			others = others[1:]
		} else {
			rest = append(rest, line)
		}
	}
	return rest
}

// differ returns the mismatch between two forms of a relation, or nil.
func (p *playback) differ(name string, want, got reference.Table) *Mismatch {
	wantLines, gotLines := p.lines(name, want), p.lines(name, got)
	if cmp.Equal(strings.Join(wantLines, "\n"), strings.Join(gotLines, "\n")) {
		return nil
	}
	return &Mismatch{Subject: name, Problem: differs, Want: without(wantLines, gotLines), Got: without(gotLines, wantLines)}
}

func (p *playback) compare(ctx context.Context, name string, want reference.Table) error {
	got, err := p.fetchOwn(ctx, name, want.Columns)
	if err != nil {
		return err
	}
	if mismatch := p.differ(name, want, got); mismatch != nil {
		return mismatch
	}
	return nil
}

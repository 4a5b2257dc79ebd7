package datafile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// Mapper turns a file's records into the source rows of a contract.
type Mapper struct {
	// HasArrival is false for a file with no arrival column, such as one that a
	// producer has yet to send. Its rows have no value for that column.
	HasArrival bool
	// Bare is true when the contract has a payload column and the file has none,
	// so that each record is itself the event.
	Bare bool

	c       *contract.Contract
	r       *Reader
	columns map[string]*column // by folded name
	written map[string]*column // by the file's spelling; nil for unknown names
}

// NewMapper works out how the file's columns meet the contract's. Call it
// before the first Next.
func NewMapper(c *contract.Contract, r *Reader) *Mapper {
	m := &Mapper{c: c, r: r, written: map[string]*column{}}
	m.Bare = c.Source.Payload != "" && !m.hasPayloadColumn()
	m.columns = sourceColumns(c, m.Bare && r.Format != JSONLines)
	if c.Source.Payload != "" && !m.Bare {
		m.columns[Fold(c.Source.Payload)] = &column{name: c.Source.Payload}
	}
	names := slices.Clone(r.Columns)
	for _, record := range r.head {
		if r.Format == JSONLines {
			names = append(names, record.Names...)
		}
	}
	m.HasArrival = slices.ContainsFunc(names, func(name string) bool {
		found := m.column(name)
		return found != nil && found.name == c.Time.Arrival
	})
	return m
}

func (m *Mapper) hasPayloadColumn() bool {
	isPayload := func(name string) bool { return Fold(name) == Fold(m.c.Source.Payload) }
	if m.r.Format != JSONLines {
		return slices.ContainsFunc(m.r.Columns, isPayload)
	}
	// An event may itself have a key that is named like the payload column.
	return slices.ContainsFunc(m.r.head, func(record Record) bool {
		event := m.c.Time.Event.Origin
		if event.InPayload && slices.Contains(record.Names, event.Path[0]) && !isPayload(event.Path[0]) && event.Path[0] != m.c.Time.Arrival {
			return false
		}
		return slices.ContainsFunc(record.Names, isPayload) && !m.isOwnKey(record)
	})
}

// isOwnKey reports whether the record holds a field at a path that starts with
// the payload column's name, as an event of the form {"data": {...}} does.
func (m *Mapper) isOwnKey(record Record) bool {
	return slices.ContainsFunc(m.c.Fields, func(f *contract.Field) bool {
		if !f.Origin.InPayload || f.Origin.Path[0] != m.c.Source.Payload || len(f.Origin.Steps()) == 1 {
			return false
		}
		value, _ := descend(record.Object, f.Origin.Steps())
		return value != nil
	})
}

// column returns what a name in the file stands for, or nil.
func (m *Mapper) column(name string) *column {
	found, ok := m.written[name]
	if ok {
		return found
	}
	found = m.columns[Fold(name)]
	switch {
	case found == nil, found.name == name:
	case slices.Contains(m.r.Columns, found.name), m.Bare && m.r.Format == JSONLines:
		found = nil // the exact name is there too, or this is a payload key
	case !strings.EqualFold(found.name, name):
		m.r.note(diag.Notice, m.r.HeaderLine, fmt.Sprintf("column %q was read as %s", name, found.name), "")
	}
	if len(m.written) < MaxColumns {
		m.written[strings.Clone(name)] = found
	}
	return found
}

// Has reports whether a CSV or Parquet file has a column for the field.
func (m *Mapper) Has(f *contract.Field) bool {
	if f.Origin.InPayload && !m.Bare {
		return true
	}
	return slices.ContainsFunc(m.r.Columns, func(name string) bool {
		found := m.column(name)
		return found != nil && slices.ContainsFunc(found.places, func(p place) bool { return p.field == f })
	})
}

// Row returns a record as a source row. The arrival has the type of its column
// in the source. Other text stays a string and JSON a json.RawMessage, for the
// evaluator to read by their forms.
func (m *Mapper) Row(record Record) (rowrules.Raw, error) {
	if record.Malformed != "" && !m.Bare {
		return nil, m.r.fail(record.Line, "the line is not a JSON object: "+record.Malformed, "write one object on each line")
	}
	raw := make(rowrules.Raw, min(len(record.Names), len(m.columns)))
	var event Object
	envelope := make([]*column, 0, 16)
	for i, name := range record.Names {
		found, value := m.column(name), record.Values[i]
		if found == nil {
			if !m.Bare {
				raw[name] = Text(value)
			} else if m.r.Format != JSONLines {
				event.put([]any{name}, value)
			}
			continue
		}
		if slices.Contains(envelope, found) {
			return nil, m.r.fail(record.Line, fmt.Sprintf("the row has two values for %s", found.name), "keep one of them")
		}
		envelope = append(envelope, found)
		if err := m.fill(raw, &event, found, value, record.Line); err != nil {
			return nil, err
		}
	}
	switch {
	case !m.Bare:
	case m.r.Format != JSONLines:
		raw[m.c.Source.Payload] = EncodeJSON(event)
	case len(envelope) == 0:
		raw[m.c.Source.Payload] = record.JSON
	default:
		raw[m.c.Source.Payload] = m.withoutEnvelope(record)
	}
	return raw, nil
}

// withoutEnvelope returns a bare event without the keys that are other columns.
func (m *Mapper) withoutEnvelope(record Record) string {
	event := Object{Names: make([]string, 0, len(record.Names)), Values: make([]any, 0, len(record.Names))}
	for i, name := range record.Names {
		if found := m.column(name); found == nil || found.alsoInPayload {
			event.Names, event.Values = append(event.Names, name), append(event.Values, record.Values[i])
		}
	}
	return EncodeJSON(event)
}

// fill puts one value of the file wherever the contract looks for it.
func (m *Mapper) fill(raw rowrules.Raw, event *Object, from *column, value any, line int) error {
	switch from.name {
	case m.c.Time.Arrival:
		if Text(value) != "" {
			arrival, err := m.arrival(value, line)
			if err != nil {
				return err
			}
			raw[from.name] = arrival
		}
	case m.c.Source.Payload:
		if !m.Bare {
			raw[from.name] = Text(value)
		}
	}
	for _, p := range from.places {
		leaf, ok := descend(value, p.inside)
		switch {
		case !ok:
			return m.r.fail(line, fmt.Sprintf("column %s is not %s, so %s cannot be read from it", from.name, shapeOf(p.origin), p.field.Name), "")
		case p.origin.InPayload:
			event.put(p.origin.Steps(), payloadValue(p.field, leaf))
		case from.name != m.c.Time.Arrival:
			rowrules.Place(raw, p.origin, m.columnValue(p.field, leaf))
		}
	}
	return nil
}

func shapeOf(origin contract.Origin) string {
	if origin.Indexes != nil {
		return "of the shape " + origin.Dotted()
	}
	return "a struct or a JSON object"
}

// arrival returns a value as the source's arrival column would hold it.
func (m *Mapper) arrival(value any, line int) (any, error) {
	text := Text(value)
	readAs := func(t contract.Type, what, example string) (any, error) {
		read, fault := typed.ReadText(t, text, nil)
		if fault != "" {
			return nil, m.r.fail(line, fmt.Sprintf("%.40q in the arrival column %s is not %s", text, m.c.Time.Arrival, what), example)
		}
		if day, ok := read.(contract.Day); ok {
			return day.UTC(), nil
		}
		return read, nil
	}
	switch clocks := m.c.Time; {
	case clocks.ArrivalAsText:
		return text, nil
	case clocks.ArrivalEpoch != 0:
		return readAs(contract.Integer, "a whole number", "if the source's column is text, add stored_as: text to time.arrival")
	case clocks.ArrivalIsDate:
		return readAs(contract.Date, "a date", "write it as 2026-05-01, or leave the column out")
	}
	t, fault := typed.ReadText(contract.Timestamp, text, nil)
	if fault != "" {
		if t, fault = typed.ReadText(contract.Timestamp, text, time.UTC); fault != "" {
			return nil, m.r.fail(line, fmt.Sprintf("%.40q in the arrival column %s is not a time", text, m.c.Time.Arrival),
				"write it as 2026-05-01T10:00:00+09:00, or leave the column out")
		}
		if _, isLocal := value.(LocalTime); !isLocal {
			m.r.note(diag.Warning, line, fmt.Sprintf("times in %s have no offset, and were read as UTC", m.c.Time.Arrival),
				"if they are local times, add the offset")
		}
	}
	return t, nil
}

// columnValue keeps the form that the file gives a value: text, JSON or typed.
func (m *Mapper) columnValue(f *contract.Field, value any) any {
	switch v := value.(type) {
	case nil, bool, int64, decimal.Decimal:
		return value
	case JSON:
		return json.RawMessage(v)
	case string:
		if m.r.Format == Parquet && !f.AsText && f.Type != contract.String && f.Type != contract.JSON {
			m.r.note(diag.Warning, 0, fmt.Sprintf("%s is a text column in this file, but the contract expects a typed %s", f.Name, f.Type),
				"if the source column is text too, give the field stored_as: text")
		}
		return value
	case float64:
		if f.Round == nil && (f.Type == contract.Decimal || f.Type == contract.Integer) {
			m.r.note(diag.Warning, 0, fmt.Sprintf("%s is a floating-point column in this file, so its digits may already be rounded", f.Name),
				"export it as a decimal or an integer; if the source holds floats too, give the field round")
		}
		return value
	case LocalTime:
		if f.Type == contract.Timestamp && f.Epoch == 0 {
			return time.Time(v)
		}
	}
	// As text, a date cannot pass for a time, nor an instant for a local time.
	return Text(value)
}

// payloadValue is the JSON that a CSV or Parquet cell stands for. Text that
// does not fit its field stays a string, and so is quarantined.
func payloadValue(f *contract.Field, value any) any {
	text, isText := value.(string)
	if !isText || f.AsText || slices.Contains(f.MissingValues, text) {
		return value
	}
	t := f.Type
	if f.Epoch != 0 {
		t = contract.Integer
	}
	if t == contract.String || t == contract.Date || t == contract.Timestamp {
		return text
	}
	read, fault := typed.ReadValue(&contract.Field{Type: t, AsText: true, Round: f.Round}, text)
	switch {
	case fault != "":
		return text
	case t == contract.JSON || (t == contract.Float || f.Round != nil) && json.Valid([]byte(text)):
		return JSON(strings.TrimSpace(text))
	}
	return read
}

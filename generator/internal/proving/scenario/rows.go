package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/datafile"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// storableDecimal is what a column of decimal(38, 9) holds. That is more than a field accepts.
var storableDecimal = regexp.MustCompile(`^[+-]?[0-9]{1,29}(\.[0-9]{1,9}0*)?$`)

func columnNames(columns []target.Column) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}

func (r *reader) readRows(n *yamldoc.Node) {
	columns := Columns(r.c, r.s.Columns)
	for _, item := range r.List(n) {
		row := r.row(item, columns)
		// A row with no arrival never counts, so leaving it out must be deliberate.
		if r.c.Time.Arrival != "" {
			r.Require(item, r.c.Time.Arrival)
		}
		r.s.Rows = append(r.s.Rows, row)
	}
}

func (r *reader) row(n *yamldoc.Node, columns []target.Column) Row {
	return Row{Values: r.record(n, columns, readableKey, erasedKey), Readable: r.time(n.Get(readableKey)), Erased: r.time(n.Get(erasedKey))}
}

func (r *reader) record(n *yamldoc.Node, columns []target.Column, otherKeys ...string) rowrules.Raw {
	r.Map(n, append(columnNames(columns), otherKeys...)...)
	raw := rowrules.Raw{}
	for _, column := range columns {
		if value := n.Get(column.Name); value != nil {
			raw[column.Name] = r.value(value, column)
		}
	}
	return raw
}

// value reads what a column holds. A map or a list stands for its JSON.
func (r *reader) value(n *yamldoc.Node, column target.Column) any {
	switch {
	case n == nil, n.Is(yamldoc.Null):
		return nil
	case column.Type == "struct":
		return r.record(n, column.Members)
	case column.Type == "array":
		elements := []any{}
		for _, item := range r.List(n) {
			elements = append(elements, r.value(item, column.Members[0]))
		}
		return elements
	case !n.Is(yamldoc.Scalar) && (column.Type == "string" || column.Type == "json"):
		return toJSON(n)
	}
	text, ok := r.Text(n)
	value, err := Store(column, text, r.c.Time.Zone)
	if ok && err != nil {
		r.Errorf(n, invalid, "%v", err)
	}
	return value
}

// toJSON keeps a number's digits, and the difference between 800 and "800".
func toJSON(n *yamldoc.Node) string {
	var parts []string
	switch n.Kind {
	case yamldoc.Null:
		return "null"
	case yamldoc.List:
		for _, item := range n.Items {
			parts = append(parts, toJSON(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case yamldoc.Map:
		for _, entry := range n.Entries {
			parts = append(parts, datafile.EncodeJSON(entry.Key.Text)+":"+toJSON(entry.Value))
		}
		return "{" + strings.Join(parts, ",") + "}"
	default:
		if !n.Quoted && json.Valid([]byte(n.Text)) {
			return n.Text
		}
		return datafile.EncodeJSON(n.Text)
	}
}

// Store returns the value that a column holds for a text.
func Store(column target.Column, text string, zone *time.Location) (any, error) {
	switch column.Type {
	case "timestamp":
		return readTime(text, zone)
	case "datetime":
		return readTime(text, time.UTC)
	case "decimal":
		if storableDecimal.MatchString(text) {
			return decimal.NewFromString(text)
		}
	case "float":
		if x, err := strconv.ParseFloat(text, 64); err == nil {
			return x, nil
		}
	case "json":
		if json.Valid([]byte(text)) {
			return text, nil
		}
	default:
		value, fault := typed.ReadText(contract.Type(column.Type), text, nil)
		if day, ok := value.(contract.Day); ok {
			value = day.UTC()
		}
		if fault == "" {
			return value, nil
		}
	}
	return nil, fmt.Errorf("column %s has type %s, so it cannot hold %s", column.Name, column.Type, diag.Quote(text))
}

// readFile adds the rows of a data file, named from the scenario's folder.
func (r *reader) readFile(n *yamldoc.Node) {
	name, ok := r.Text(n)
	if !ok {
		return
	}
	name = path.Join(path.Dir(r.s.Pos.File), strings.ReplaceAll(name, `\`, "/"))
	full, err := inside(r.dir, name)
	if err != nil {
		r.Errorf(n, invalid, "cannot read %s: %v", name, err)
		return
	}
	if err := r.addFile(full, name); err != nil {
		r.Diags = append(r.Diags, diag.From(err)...)
	}
}

// inside returns where a file really is, which must be within dir: a pull
// request must not make CI print a file from elsewhere.
func inside(dir, name string) (string, error) {
	outside := errors.New("it is outside the project")
	if dir == "" || !filepath.IsLocal(filepath.FromSlash(name)) {
		return "", outside
	}
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	full, err := filepath.EvalSymlinks(filepath.Join(root, filepath.FromSlash(name)))
	if err != nil {
		return "", errors.New("there is no such file")
	}
	if relative, err := filepath.Rel(root, full); err != nil || !filepath.IsLocal(relative) {
		return "", outside
	}
	return full, nil
}

func (r *reader) addFile(full, name string) error {
	file, err := datafile.Open(full, datafile.Options{Name: name, Contract: r.c})
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	mapper := datafile.NewMapper(r.c, file)
	if r.c.Time.Arrival != "" && !mapper.HasArrival {
		return diag.List{diag.Errorf(file.Pos(file.HeaderLine), invalid, "the file has no arrival column %s", r.c.Time.Arrival)}
	}
	for {
		record, err := file.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		row, err := r.fileRow(mapper, record)
		if err == nil && len(r.s.Rows) == MaxRows {
			err = fmt.Errorf("there are more rows than the limit of %d", MaxRows)
		}
		if _, placed := errors.AsType[diag.List](err); placed {
			return err
		} else if err != nil {
			return diag.List{diag.Errorf(file.Pos(record.Line), invalid, "%v", err)}
		}
		r.s.Rows = append(r.s.Rows, row)
	}
}

func (r *reader) fileRow(mapper *datafile.Mapper, record datafile.Record) (row Row, err error) {
	var rest datafile.Object
	for i, name := range record.Names {
		text, folded := datafile.Text(record.Values[i]), strings.ToLower(strings.TrimSpace(name))
		switch {
		case folded != readableKey && folded != erasedKey:
			rest.Names, rest.Values = append(rest.Names, name), append(rest.Values, record.Values[i])
		case text == "":
		case folded == readableKey:
			row.Readable, err = readTime(text, time.UTC)
		default:
			row.Erased, err = readTime(text, time.UTC)
		}
		if err != nil {
			return row, err
		}
	}
	record.Object = rest
	if row.Values, err = mapper.Row(record); err != nil {
		return row, err
	}
	columns := Columns(r.c, r.s.Columns)
	for _, name := range slices.Sorted(maps.Keys(row.Values)) {
		if name != "" && indexOf(columns, name) < 0 {
			return row, fmt.Errorf("the source has no column %s; if it should, list it under the scenario's columns", diag.Quote(name))
		}
	}
	if r.c.Time.Arrival != "" && row.Values[r.c.Time.Arrival] == nil {
		return row, fmt.Errorf("the row has no %s; if that is meant, write it under rows, with null", r.c.Time.Arrival)
	}
	return row, storeAll(row.Values, columns)
}

// storeAll turns the text and JSON that a file holds into the columns' types.
func storeAll(raw rowrules.Raw, columns []target.Column) (err error) {
	for _, column := range columns {
		if value := raw[column.Name]; value != nil {
			if raw[column.Name], err = storeValue(value, column); err != nil {
				return err
			}
		}
	}
	return nil
}

func storeValue(value any, column target.Column) (_ any, err error) {
	if text, ok := value.(json.RawMessage); ok {
		if value = string(text); column.Type != "json" {
			value = datafile.Text(datafile.JSON(text))
		}
	}
	switch value := value.(type) {
	case nil:
		return nil, nil
	case rowrules.Raw:
		return value, storeAll(value, column.Members)
	case []any:
		for i := 0; i < len(value) && column.Type == "array" && err == nil; i++ {
			value[i], err = storeValue(value[i], column.Members[0])
		}
		return value, err
	case time.Time:
		if column.Type == "date" || column.Type == "timestamp" || column.Type == "datetime" {
			return value, nil
		}
	}
	if value == "" {
		return nil, nil
	}
	return Store(column, typed.Text(value), time.UTC)
}

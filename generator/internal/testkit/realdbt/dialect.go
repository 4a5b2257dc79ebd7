package realdbt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Dialect is the SQL that loads and reads tables. It is written apart from the
// generated macros, so that a fault in them cannot hide itself.
type Dialect struct {
	// ViewsHoldTables says that a table cannot be dropped while a view reads it.
	ViewsHoldTables bool

	// Quote writes a column's name, and String a string literal.
	Quote, String func(string) string
	// Types names the column type of everything but a struct or an array.
	Types map[target.Type]string
	// StructType writes the type of a struct from its members' "name type".
	StructType func(members []string) string
	// DeclareStruct, if set, is a statement that makes that type exist.
	DeclareStruct func(members []string) string
	// StructValue writes a struct from its members' plain names and their SQL.
	StructValue func(names, values []string) string
	// ArrayType is a format for the type of an array, with that of its elements
	// as the argument. ArrayValue is one for its value, with the elements' SQL
	// and then that type as the arguments.
	ArrayType, ArrayValue string
	// Literals holds a format for each type that cannot be cast from a string
	// literal, which is its argument.
	Literals map[target.Type]string
	// Texts holds a format for each type that a cast to a string does not show
	// exactly, with the column as its argument. A timestamp must become
	// microseconds since 1970, and the result is cast to a string.
	Texts map[target.Type]string
	// TableOptions, if set, follows the columns in "create table".
	TableOptions func(target.Input) string
	// InsertBySelect writes rows as selects, for engines that limit "values".
	InsertBySelect bool
	// DropSchema is a format that drops a schema with all that it holds, where
	// "drop schema if exists %s cascade" does not.
	DropSchema string
}

const (
	datetimeLayout = "2006-01-02 15:04:05.999999"
	rowsPerInsert  = 500
)

// DoubleQuote writes a name as standard SQL does.
func DoubleQuote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// StandardString writes a string literal in which only a quote is special.
func StandardString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// EscapedString writes a string literal in which a backslash escapes.
func EscapedString(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`).Replace(text) + "'"
}

// CreateTable is the statement that creates an input, with no rows.
func (d *Dialect) CreateTable(relation string, input target.Input) string {
	create := fmt.Sprintf("create table %s (%s)", relation, strings.Join(d.definitions(input.Columns), ", "))
	if d.TableOptions != nil {
		create += " " + d.TableOptions(input)
	}
	return create
}

func (d *Dialect) createStatements(relation string, input target.Input) []string {
	return append(d.declarations(input.Columns), "drop table if exists "+relation, d.CreateTable(relation, input))
}

func (d *Dialect) declarations(columns []target.Column) []string {
	var statements []string
	for _, column := range columns {
		statements = append(statements, d.declarations(column.Members)...)
		if column.Type == "struct" && d.DeclareStruct != nil {
			statements = append(statements, d.DeclareStruct(d.definitions(column.Members)))
		}
	}
	return statements
}

func (d *Dialect) insertStatements(relation string, input target.Input) []string {
	var statements []string
	open, between, end := "values (", "),\n(", ")"
	if d.InsertBySelect {
		open, between, end = "select ", "\nunion all select ", ""
	}
	for start := 0; start < len(input.Rows); start += rowsPerInsert {
		var rows []string
		for _, row := range input.Rows[start:min(start+rowsPerInsert, len(input.Rows))] {
			rows = append(rows, strings.Join(d.literals(input.Columns, row), ", "))
		}
		statements = append(statements, "insert into "+relation+" "+open+strings.Join(rows, between)+end)
	}
	return statements
}

func (d *Dialect) definitions(columns []target.Column) []string {
	definitions := make([]string, len(columns))
	for i, column := range columns {
		definitions[i] = d.Quote(column.Name) + " " + d.typeName(column)
	}
	return definitions
}

func (d *Dialect) typeName(column target.Column) string {
	switch column.Type {
	case "struct":
		return d.StructType(d.definitions(column.Members))
	case "array":
		return fmt.Sprintf(d.ArrayType, d.typeName(column.Members[0]))
	}
	return d.Types[column.Type]
}

func (d *Dialect) literals(columns []target.Column, row target.Row) []string {
	literals := make([]string, len(columns))
	for i, column := range columns {
		literals[i] = d.Literal(column, row[i])
	}
	return literals
}

// Literal writes a value of the column's type.
func (d *Dialect) Literal(column target.Column, value any) string {
	sql := "null"
	switch value := value.(type) {
	case nil:
	case target.Row:
		if column.Type == "array" {
			elements := d.literals(slices.Repeat(column.Members, len(value)), value)
			return fmt.Sprintf(d.ArrayValue, strings.Join(elements, ", "), d.typeName(column))
		}
		names := make([]string, len(column.Members))
		for i, member := range column.Members {
			names[i] = member.Name
		}
		return d.StructValue(names, d.literals(column.Members, value))
	default:
		sql = d.String(valueText(column.Type, value))
		if format, ok := d.Literals[column.Type]; ok {
			return fmt.Sprintf(format, sql)
		}
	}
	return "cast(" + sql + " as " + d.typeName(column) + ")"
}

func valueText(kind target.Type, value any) string {
	instant, ok := value.(time.Time)
	switch {
	case !ok:
		return fmt.Sprint(value)
	case kind == "date":
		return instant.Format(time.DateOnly)
	case kind == "datetime":
		return instant.Format(datetimeLayout)
	}
	return instant.UTC().Format(datetimeLayout) + "+00:00"
}

// selectStatement reads the columns as text, which every driver returns as is.
func (d *Dialect) selectStatement(relation string, columns []target.Column) string {
	expressions := make([]string, len(columns))
	for i, column := range columns {
		sql := d.Quote(column.Name)
		if format, ok := d.Texts[column.Type]; ok {
			sql = fmt.Sprintf(format, sql)
		}
		expressions[i] = fmt.Sprintf("cast(%s as %s) as c%d", sql, d.Types["string"], i)
	}
	return "select " + strings.Join(expressions, ", ") + " from " + relation
}

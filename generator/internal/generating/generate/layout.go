package generate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// roomInLine is what 80 columns leave for a piece of SQL at its usual depth.
const roomInLine = 64

func fitsLine(sql string) bool {
	return !strings.Contains(sql, "\n") && utf8.RuneCountInString(sql) <= roomInLine
}

func indent(sql string) string { return "    " + strings.ReplaceAll(sql, "\n", "\n    ") }

// as is an item of a select list.
func as(sql, name string) string {
	if sql == name {
		return name
	}
	lastLine := sql[strings.LastIndex(sql, "\n")+1:]
	if utf8.RuneCountInString(lastLine+" as "+name) > roomInLine+7 {
		return sql + "\n    as " + name
	}
	return sql + " as " + name
}

var plainItem = regexp.MustCompile(`^(\w+|\{\{ tidemark_quote\([^)]*\) \}\})(\s+as [^\n]*)?$`)

// columnsFirst puts a select list's plain columns before its calculations, as sqlfluff asks.
func columnsFirst(items []string) []string {
	isCalculated := func(item string) bool { return !plainItem.MatchString(item) }
	return append(slices.DeleteFunc(slices.Clone(items), isCalculated), slices.DeleteFunc(items, plainItem.MatchString)...)
}

func joined(parts []string, operator string) string {
	if line := strings.Join(parts, " "+operator+" "); fitsLine(line) {
		return line
	}
	return strings.Join(parts, "\n"+operator+" ")
}

func allOf(tests ...string) string { return joined(tests, "and") }

// anyOf is safe to use within allOf.
func anyOf(tests ...string) string {
	if len(tests) == 1 {
		return tests[0]
	}
	return bracketed(joined(tests, "or"))
}

func bracketed(sql string) string {
	if strings.Contains(sql, "\n") {
		return "(\n" + indent(sql) + "\n)"
	}
	return "(" + sql + ")"
}

// applied is a SQL function of its arguments.
func applied(function string, arguments ...string) string {
	if line := function + "(" + strings.Join(arguments, ", ") + ")"; fitsLine(line) {
		return line
	}
	return function + "(\n" + indent(strings.Join(arguments, ",\n")) + "\n)"
}

// when is a case expression that is null unless all the tests hold.
func when(value string, tests ...string) string { return whenElse(value, "", tests...) }

func whenElse(value, otherwise string, tests ...string) string {
	if len(tests) == 0 {
		return value
	}
	test, inlineElse, elseLine := allOf(tests...), "", ""
	if otherwise != "" {
		inlineElse, elseLine = " else "+otherwise, "\n"+indent("else "+otherwise)
	}
	if line := "case when " + test + " then " + value + inlineElse + " end"; fitsLine(line) {
		return line
	}
	if utf8.RuneCountInString(test) > roomInLine-len("    when ") {
		test = strings.Join(tests, "\nand ")
	}
	branch := "when " + test
	if strings.Contains(test, "\n") {
		branch = "when\n" + indent(test)
	}
	return "case\n" + indent(branch+"\n"+indent("then "+value)) + elseLine + "\nend"
}

// over is a window function. Either list may be empty.
func over(function string, partition, order []string) string {
	var parts []string
	for _, clause := range []struct {
		keyword string
		items   []string
	}{{"partition by", partition}, {"order by", order}} {
		if line := clause.keyword + " " + strings.Join(clause.items, ", "); !fitsLine(line) {
			parts = append(parts, clause.keyword+"\n"+indent(strings.Join(clause.items, ",\n")))
		} else if len(clause.items) > 0 {
			parts = append(parts, line)
		}
	}
	return function + " over (\n" + indent(strings.Join(parts, "\n")) + "\n)"
}

// positions is the list for a group by of the first n columns.
func positions(n int) string {
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i + 1)
	}
	return strings.Join(numbers, ", ")
}

func equalities(left, right string, columns []string) []string {
	return mapped(columns, func(name string) string { return left + "." + name + " = " + right + "." + name })
}

func joinOn(left, right string, columns []string) string {
	test := allOf(equalities(left, right, columns)...)
	if strings.Contains(test, "\n") {
		return "on\n" + indent(test)
	}
	return "on " + test
}

func prefixedLines(prefix string, parts []string) string {
	return strings.Join(mapped(parts, func(part string) string { return prefix + part }), "\n")
}

func nulls(columns []string) []string {
	return mapped(columns, func(name string) string { return as("null", name) })
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	result := make([]U, len(items))
	for i, item := range items {
		result[i] = convert(item)
	}
	return result
}

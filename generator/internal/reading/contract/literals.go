package contract

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

var (
	decimalForm = regexp.MustCompile(`^[+-]?0*[0-9]{1,18}(\.[0-9]{1,9}0{0,30})?$`)
	floatForm   = regexp.MustCompile(`^[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?$`)
	// A string typed with one of these would silently match no row.
	likelySlip    = regexp.MustCompile(`[,\x{3001}\x{ff0c}\x{a0}\x{200b}\x{feff}]|^[\pZ\p{Pi}]|\pZ$`)
	timestampForm = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[+-]\d\d:\d\d)$`)
)

// ParseValue reads a value as a contract writes it, in min, max, values or a
// condition. The error says what was expected.
func ParseValue(t Type, text string) (Value, error) {
	switch t {
	case String:
		if text == "" || strings.ContainsRune(text, 0) {
			return nil, errors.New("an empty string counts as missing, and warehouses cannot store a NUL")
		}
		return text, nil
	case Integer:
		if value, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value, nil
		}
		return nil, errors.New("write a whole number within 64 bits, with no separators")
	case Decimal:
		if decimalForm.MatchString(text) {
			return decimal.RequireFromString(text), nil
		}
		return nil, errors.New("write at most 18 digits before the point and 9 after it")
	case Float:
		if value, err := strconv.ParseFloat(text, 64); err == nil && floatForm.MatchString(text) {
			return value, nil
		}
		return nil, errors.New("write a finite number such as 1.5 or 2e10")
	case Boolean:
		if lower := strings.ToLower(text); lower == "true" || lower == "false" {
			return lower == "true", nil
		}
		return nil, errors.New("write true or false")
	case Date:
		if day, err := ParseDay(text); err == nil && day.UTC().Year() >= 1 {
			return day, nil
		}
		return nil, errors.New("write a real date as YYYY-MM-DD")
	case Timestamp:
		value, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1))
		if year := value.UTC().Year(); err == nil && timestampForm.MatchString(text) && year >= 1 && year <= 9999 {
			return value.UTC(), nil
		}
		return nil, errors.New("write a time with its offset, such as 2026-05-01T00:00:00+09:00")
	default:
		return nil, fmt.Errorf("a %s field has no values to compare with", t)
	}
}

// FormatValue writes a value as ParseValue reads it, and nil as null. Two
// values of one type are equal exactly when their texts are.
func FormatValue(value Value) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	default:
		return fmt.Sprint(value)
	}
}

// value reads a value of the field's type, or returns nil.
func (p *parser) value(n *node, field *Field) Value {
	if n == nil || !slices.Contains(allTypes, field.Type) {
		return nil
	}
	if !isNullWord(n) {
		if _, ok := p.Text(n); !ok {
			return nil
		}
	}
	if !n.Quoted && field.Type == String && likelySlip.MatchString(n.Text) {
		p.invalid(n, "write several values as [a, b]; if this is one value as the source sends it, put it in straight quotes",
			"%s holds a comma, a curly quote or an invisible character", diag.Quote(n.Text))
	}
	value, err := ParseValue(field.Type, n.Text)
	if err != nil {
		p.invalid(n, err.Error(), "%s is not a valid %s for %s", diag.Quote(n.Text), field.Type, field.Name)
	}
	return value
}

// isNullWord reports an unquoted NULL or Null: null to YAML, but also a code
// that a source may well send.
func isNullWord(n *node) bool {
	return n.Kind == yamldoc.Null && (n.Text == "NULL" || n.Text == "Null")
}

// condition reads a condition on accepted rows.
func (p *parser) condition(n *node) Condition {
	var condition Condition
	for _, entry := range p.conditionEntries(n) {
		if field := p.conditionField(entry.Key); field != nil {
			condition = append(condition, p.clause(field, entry.Value, p.acceptedValue))
		}
	}
	return condition
}

// sourceWhere reads a condition on rows that have not been judged yet, so its
// values need not be valid ones.
func (p *parser) sourceWhere(n *node) {
	source := &p.c.Source
	for _, entry := range p.conditionEntries(n) {
		if source.Payload != "" && entry.Key.Text == source.Payload {
			clause := p.clause(&Field{Name: source.Payload, Type: String}, entry.Value, p.conditionValue)
			clause.Field, source.PayloadWhere = nil, &clause
			if source.PayloadIsJSON && slices.ContainsFunc(clause.Values, func(value Value) bool { return value != nil }) {
				p.conflict(entry.Value, "a payload of type json can be compared only with null, since warehouses print JSON differently",
					"read the value that tells the rows apart as a field, and put the condition on that")
			}
		} else if field := p.conditionField(entry.Key); field != nil {
			source.Where = append(source.Where, p.clause(field, entry.Value, p.conditionValue))
		}
	}
}

func (p *parser) conditionEntries(n *node) []yamldoc.Entry {
	if n.Is(yamldoc.Scalar) {
		p.invalid(n, "write it like {event_type: [purchase, refund]}; an expression can stand in a model's or a measure's where", "this condition is a map from field to values, not SQL")
	}
	return p.Entries(n)
}

func (p *parser) conditionField(n *node) *Field {
	return p.fieldOfType(n, "in a condition", typesBut(JSON, Float)...)
}

func (p *parser) clause(field *Field, values *node, read func(*node, *Field) Value) Clause {
	clause := Clause{Field: field}
	if values.Kind == yamldoc.Map {
		for _, entry := range values.Entries {
			reportUnknownKey(&p.Reader, entry.Key, adviceFor(entry.Key.Text, operatorAdvice))
		}
		p.Map(values, "not")
		if len(values.Entries) == 0 {
			p.Require(values, "not")
		}
		clause.Not, values = true, values.Get("not")
	}
	items := yamldoc.OneOrMany(values)
	if values != nil && len(items) == 0 {
		p.invalid(values, "list at least one; null matches a missing value", "the condition on %s has no values", field.Name)
	}
	for _, item := range items {
		clause.Values = append(clause.Values, read(item, field))
	}
	return clause
}

func (p *parser) conditionValue(n *node, field *Field) Value {
	if isNullWord(n) && field.Type == String {
		p.invalid(n, fmt.Sprintf("write null for a missing value, or %q for the text", n.Text), "%s is ambiguous here", n.Text)
	}
	if n.Kind == yamldoc.Null {
		return nil
	}
	return p.value(n, field)
}

// acceptedValue reads a value that an accepted row can have. A field that only
// warns keeps its invalid values, so it can have any.
func (p *parser) acceptedValue(n *node, field *Field) Value {
	value := p.conditionValue(n, field)
	if value != nil && field.Values != nil && !field.Warns && !p.allowed[fieldValue{field, FormatValue(value)}] {
		problem := p.Errorf(n, "invalid-value", "%s is not among the values of %s, so no accepted row has it", diag.Quote(n.Text), field.Name)
		if problem.Message != "" {
			problem.Hint = p.Suggest(n.Text, mapped(field.Values, FormatValue))
		}
	}
	return value
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

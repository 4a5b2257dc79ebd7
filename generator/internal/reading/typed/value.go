// Package typed reads, compares and spells the values of fields, as docs/rules.md defines them.
package typed

import (
	"encoding/json"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Fault is the first half of a reason. The empty fault means that all is well.
type Fault string

// The ways in which a value can break a contract.
const (
	Missing   Fault = "missing"
	BadType   Fault = "type"
	BadFormat Fault = "format"
	BadRange  Fault = "range"
	BadEnum   Fault = "enum"
)

// Scale is the number of decimals in a decimal, a sum of them and an average.
const Scale = 9

var (
	decimalText  = regexp.MustCompile(`^[+-]?[0-9]+(\.[0-9]+)?$`)
	floatText    = regexp.MustCompile(`^[+-]?[0-9]{1,40}(\.[0-9]{1,40})?([eE][+-]?0*(1?[0-9]?[0-9]|2[0-4][0-9]))?$`)
	roundedText  = regexp.MustCompile(`^[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?$`)
	decimalLimit = decimal.New(1, 18)
)

// ReadValue reads a raw value that is not missing.
func ReadValue(f *contract.Field, raw any) (contract.Value, Fault) {
	if f.Epoch != 0 {
		count, fault := ReadValue(&contract.Field{Type: contract.Integer, AsText: f.AsText}, raw)
		if fault != "" {
			return nil, fault
		}
		return FromEpoch(count.(int64), f.Epoch)
	}
	switch raw := raw.(type) {
	case json.RawMessage:
		return ReadValue(f, gjson.ParseBytes(raw))
	case gjson.Result:
		if !jsonKindFits(f, raw) {
			return nil, BadType
		}
		if f.Round != nil {
			return ReadRounded(f, JSONText(raw))
		}
		return ReadText(f.Type, JSONText(raw), f.Zone)
	case int64, float64, decimal.Decimal:
		if f.Round != nil {
			// A float is spelt with the fewest digits that read back as the same float.
			return ReadRounded(f, Text(raw))
		}
	case string:
		if f.Round != nil {
			return ReadRounded(f, raw)
		}
		if f.Type == contract.JSON && !f.AsText && gjson.Valid(raw) {
			return raw, ""
		}
		return ReadText(f.Type, raw, f.Zone)
	}
	return readTyped(f, raw)
}

// ReadRounded reads a number for a field with round, half away from zero.
func ReadRounded(f *contract.Field, text string) (contract.Value, Fault) {
	if !roundedText.MatchString(text) {
		return nil, BadType
	}
	return readNumber(f.Type, decimal.RequireFromString(text).Round(int32(*f.Round)))
}

func jsonKindFits(f *contract.Field, raw gjson.Result) bool {
	switch {
	case f.AsText, f.Type == contract.String, f.Type == contract.Date, f.Type == contract.Timestamp:
		return raw.Type == gjson.String
	case f.Type == contract.Boolean:
		return raw.IsBool()
	case f.Type == contract.JSON:
		return raw.Type == gjson.JSON
	}
	return raw.Type == gjson.Number
}

// JSONText is a JSON string's content, and any other value as it was written.
func JSONText(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

// AsText turns a raw value from JSON into text, and leaves others as they are.
func AsText(raw any) any {
	if value, ok := raw.(gjson.Result); ok {
		return JSONText(value)
	}
	return raw
}

// ReadText reads the text form of a type. A zone, which may be nil, is that of
// a time with no offset.
func ReadText(t contract.Type, text string, zone *time.Location) (contract.Value, Fault) {
	switch t {
	case contract.String:
		return text, ""
	case contract.Integer:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n, ""
		}
	case contract.Decimal:
		if decimalText.MatchString(text) {
			if d, err := decimal.NewFromString(text); err == nil {
				return withinDecimal(d)
			}
		}
	case contract.Float:
		if x, err := strconv.ParseFloat(text, 64); err == nil && floatText.MatchString(text) {
			return x, ""
		}
	case contract.Boolean:
		if lower := strings.ToLower(text); lower == "true" || lower == "false" {
			return lower == "true", ""
		}
	case contract.Date:
		if day, err := contract.ParseDay(text); err == nil && day >= firstDay {
			return day, ""
		}
		return nil, BadFormat
	case contract.Timestamp:
		return ReadTimestamp(text, zone)
	case contract.JSON:
		if gjson.Valid(text) && gjson.Parse(text).Type == gjson.JSON {
			return text, ""
		}
	}
	return nil, BadType
}

func readTyped(f *contract.Field, raw any) (contract.Value, Fault) {
	switch raw := raw.(type) {
	case bool:
		if f.Type == contract.Boolean {
			return raw, ""
		}
	case int64:
		if f.Type == contract.Integer {
			return raw, ""
		}
		return readNumber(f.Type, decimal.NewFromInt(raw))
	case decimal.Decimal:
		return readNumber(f.Type, raw)
	case float64:
		if !math.IsNaN(raw) && !math.IsInf(raw, 0) {
			return readNumber(f.Type, decimal.NewFromFloat(raw))
		}
	case time.Time:
		switch {
		case f.Type == contract.Date:
			return contract.DayOf(raw), ""
		case f.Type == contract.Timestamp && f.Zone != nil:
			return fromLocal(raw, f.Zone)
		case f.Type == contract.Timestamp:
			return withinYears(raw)
		}
	}
	return nil, BadType
}

func readNumber(t contract.Type, d decimal.Decimal) (contract.Value, Fault) {
	switch {
	case t == contract.Integer && d.IsInteger() && d.BigInt().IsInt64():
		return d.IntPart(), ""
	case t == contract.Decimal:
		return withinDecimal(d)
	case t == contract.Float:
		return d.InexactFloat64(), ""
	}
	return nil, BadType
}

func withinDecimal(d decimal.Decimal) (contract.Value, Fault) {
	if d.Abs().Cmp(decimalLimit) >= 0 || !d.Truncate(Scale).Equal(d) {
		return nil, BadType
	}
	return d, ""
}

// Weigh reads an amount leniently, for hold_amount.
func Weigh(f *contract.Field, raw any) decimal.Decimal {
	amount, fault := ReadValue(&contract.Field{Type: contract.Decimal, Round: f.Round}, AsText(raw))
	if fault != "" {
		return decimal.Zero
	}
	return amount.(decimal.Decimal).Abs()
}

package rowmaker

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Form returns a value as a producer would store it: a typed value, text, or
// for a payload a json.RawMessage.
func (v *Inventor) Form(f *contract.Field, value contract.Value) any {
	if value == nil {
		return nil
	}
	t, isTime := value.(time.Time)
	if isTime && f.Epoch != 0 {
		value, isTime = typed.ToEpoch(t, f.Epoch), false
	}
	day, isDay := value.(contract.Day)
	if !f.AsText && !f.Origin.InPayload {
		switch {
		case isDay:
			return day.UTC()
		case f.Round != nil:
			x, _ := strconv.ParseFloat(typed.Text(value), 64)
			return x
		case isTime && f.Zone != nil:
			_, offset := t.In(f.Zone).Zone()
			return t.Add(time.Duration(offset) * time.Second)
		}
		return value
	}
	text := typed.Text(value)
	if isTime {
		text = v.timeText(f, t)
	} else if x, ok := value.(float64); ok {
		text = strconv.FormatFloat(x, 'f', -1, 64)
	}
	if f.Origin.InPayload && !f.AsText && !isDay && !isTime && f.Type != contract.String {
		return json.RawMessage(text)
	}
	return text
}

func (v *Inventor) timeText(f *contract.Field, t time.Time) string {
	if f.Zone != nil && !v.OneIn(3) {
		return t.In(f.Zone).Format(scenario.LocalLayout)
	}
	const iso = "2006-01-02T15:04:05.999999"
	return Pick(v.Rand,
		t.Format(iso+"Z"), t.Format(scenario.LocalLayout)+" UTC", t.In(time.FixedZone("", 9*3600)).Format(iso+"-07"),
		t.In(time.FixedZone("", -3*3600-1800)).Format(iso+"-07:00"), t.In(time.FixedZone("", 5*3600+2700)).Format(scenario.LocalLayout+"-0700"))
}

// awkwardTexts holds, by type, texts on both sides of what can be read.
var awkwardTexts = map[contract.Type][]string{
	contract.String: {" ", "null", `it's "a\b" {{ x }} --`, "日本語😀", "a\nb"},
	contract.Integer: {
		"0", "-0", "+7", "007", "-1", "1.0", "1.5", "1e3", " 1", "1 ", "1\n", "1_000", "0x10", "１", "-",
		"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
	},
	contract.Decimal: {
		"0.1", "-0.0", "+1.50", "0001.5000000000000", ".5", "5.", "1e3", "1,5", " 1", "NaN", "0.000000001", "0.0000000001",
		"123456789012345678.123456789", "999999999999999999.999999999", "1000000000000000000", "-1000000000000000000",
	},
	contract.Float:   {"0.1", "-0.0", "+1.5", "1e3", "1E-3", "1e249", "1e250", "1e999", ".5", "5.", "NaN", "Infinity", " 1"},
	contract.Boolean: {"true", "FALSE", "True", "t", "yes", "1", "0", " true"},
	contract.Date: {
		"0001-01-01", "0000-01-01", "9999-12-31", "2024-02-29", "2026-02-29", "2026-13-01", "2026-5-1", "20260501",
		"2026/05/01", "2026-05-01 ", "2026-05-01T00:00:00Z", "infinity",
	},
	contract.Timestamp: {
		"DAYT00:00:00", "DAY 00:00:00.123456789Z", "DAYT00:00:00.1234567891Z", "DAYT00:00:00.Z", "DAYT00:00Z", "DAY",
		"DAYT24:00:00Z", "DAYT00:00:60Z", "DAYt00:00:00z", "DAYT00:00:00+23:59", "DAYT00:00:00+24:00", "DAYT00:00:00+09:60",
		"DAYT00:00:00 +09:00", "DAYT00:00:00 Asia/Tokyo", "DAYT00:00:00Z\n", "2026-02-30T00:00:00Z", "2026/05/01 10:07",
		"0001-01-01T00:00:00Z", "0001-01-01T00:00:00+01:00", "0000-12-31T00:00:00Z", "9999-12-31T23:59:59.999999Z",
		"9999-12-31T23:59:59-01:00", "1899-12-31 23:59:59", "9999-01-01 00:00:00", "1969-12-31T23:59:59.9999999Z", "infinity",
	},
	contract.JSON: {"{}", "[]", `{"a":{"b":[1,null]}}`, `"a"`, "1", "null", "{", `{"a":1,}`, "[NaN]", "{'a':1}"},
}

// Awkward returns raw values that try each of a field's rules from both sides.
// The evaluator, not this list, says which of them are valid.
func (v *Inventor) Awkward(f *contract.Field, today contract.Day) []any {
	raws := append([]any{nil}, missingForms(f)...)
	for _, value := range v.borderline(f) {
		raws = append(raws, v.Form(f, value))
	}
	rawType := f.Type
	if f.Epoch != 0 {
		rawType = contract.Integer
	}
	texts := append([]string{"", "x"}, awkwardTexts[rawType]...)
	for _, text := range f.MissingValues {
		texts = append(texts, text+" ", strings.ToLower(text), strings.ToUpper(text))
	}
	isTyped := !f.AsText && !f.Origin.InPayload && f.Type != contract.String
	switch {
	case isTyped && f.Round != nil:
		for _, text := range roundingTexts(*f.Round) {
			x, _ := strconv.ParseFloat(text, 64)
			raws = append(raws, x)
		}
		return append(raws, awkwardTyped[contract.Float]...)
	case isTyped:
		return append(raws, awkwardTyped[rawType]...)
	case f.Round != nil:
		texts = append(texts, roundingTexts(*f.Round)...)
	}
	for _, text := range texts {
		text = strings.Replace(text, "DAY", today.String(), 1)
		if f.Origin.InPayload && !f.AsText && json.Valid([]byte(text)) {
			raws = append(raws, json.RawMessage(text))
		} else {
			raws = append(raws, text)
		}
	}
	if f.Origin.InPayload {
		for _, text := range []string{`null`, `1`, `"1"`, `true`, `"true"`, `[1]`, `{"a":1}`, `"{}"`} {
			raws = append(raws, json.RawMessage(text))
		}
	}
	return raws
}

var awkwardTyped = map[contract.Type][]any{
	contract.Integer:   {int64(0), int64(math.MaxInt64), int64(math.MaxInt64), int64(math.MinInt64)},
	contract.Decimal:   {decimal.New(1, -typed.Scale), decimal.New(1, 18).Sub(decimal.New(1, -typed.Scale)), decimal.New(1, 18)},
	contract.Float:     {0.1, 1e300, math.NaN(), math.Inf(-1)},
	contract.Date:      {time.Date(1, 1, 2, 0, 0, 0, 0, time.UTC), time.Unix(0, 0).UTC(), time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)},
	contract.Timestamp: {time.Date(1, 1, 2, 0, 0, 0, 0, time.UTC), time.Unix(0, 0).UTC(), time.Date(9999, 12, 31, 23, 0, 0, 0, time.UTC)},
}

// borderline returns values at and just beyond a field's limits.
func (v *Inventor) borderline(f *contract.Field) (values []contract.Value) {
	if f.Min != nil {
		values = append(values, f.Min, Step(f, f.Min, -1, true))
	}
	if f.Max != nil {
		values = append(values, f.Max, Step(f, f.Max, 1, true))
	}
	if len(f.Values) > 0 {
		values = append(values, v.Candidate(&contract.Field{Type: f.Type}, 100))
	}
	if text, ok := v.Common(f).(string); ok && f.Type == contract.String {
		values = append(values, text+" ", "!"+text, text+"\n", strings.ToUpper(text))
	}
	if f.Epoch >= time.Microsecond {
		for _, year := range []int{1, 10000} {
			edge := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
			values = append(values, edge, edge.Add(-f.Epoch))
		}
	}
	if f == v.C.Time.Event {
		var earliest contract.Value = v.C.Time.Earliest
		if f.Type == contract.Timestamp {
			earliest = v.C.Time.Earliest.Start(v.C.Time.Zone)
		}
		values = append(values, earliest, Step(f, earliest, -1, true))
	}
	return values
}

// none returns a raw value that means "none": as a rule nil, and at times one of
// the field's missing_values.
func (v *Inventor) none(f *contract.Field) any {
	if listed := missingForms(f); len(listed) > 0 && !v.OneIn(3) {
		return Pick(v.Rand, listed...)
	}
	return nil
}

// missingForms returns a field's missing_values as its source would store them.
func missingForms(f *contract.Field) (raws []any) {
	for _, text := range f.MissingValues {
		if raw, err := scenario.Store(target.Column{Type: reference.RawType(f)}, text, time.UTC); err == nil {
			raws = append(raws, raw)
		}
		if f.Origin.InPayload && json.Valid([]byte(text)) {
			raws = append(raws, json.RawMessage(text))
		}
	}
	return raws
}

// roundingTexts returns numbers on both sides of a tie in the last place that is kept.
func roundingTexts(places int) []string {
	kept := "2." + strings.Repeat("9", places)
	return []string{
		kept + "5", "-" + kept + "5", kept + "4" + strings.Repeat("9", 45), kept + "49999", "-0." + strings.Repeat("0", places) + "4",
		"5e-" + strconv.Itoa(places+1), "4.9E-" + strconv.Itoa(places+1), "1.005", "2.675", "9.995", "59.970000000000006",
		"0.30000000000000004", "1.2345E+3", "1e-300", "1e17", "1e19", "1e300",
	}
}

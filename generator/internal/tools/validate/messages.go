package validate

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/unicode/norm"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/datafile"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

func grouped(n int64) string { return humanize.Comma(n) }

func rows(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return grouped(n) + " rows"
}

// Summary gives the counts and the hold decision in two lines.
func (r *Report) Summary() string {
	decision := "no hold"
	switch rule := r.c.OnViolation; {
	case r.Hold != nil:
		decision = "held from " + r.Hold.Date
	case rule.HoldAbove == nil && rule.HoldAmount == nil && len(r.c.Grain.Unique) == 0:
		decision = "no hold (the contract sets none)"
	}
	duplicates := "duplicates"
	if r.Duplicates == 1 {
		duplicates = "duplicate"
	}
	return fmt.Sprintf("%s = %s accepted + %s quarantined + %s %s\n%s",
		rows(r.Input), grouped(r.Accepted), grouped(r.Quarantined), grouped(r.Duplicates), duplicates, decision)
}

// Diagnostics lists the findings. Quarantined rows, a broken grain, a hold and
// rows that would never count are errors.
func (r *Report) Diagnostics() diag.List {
	list := append(diag.List{}, r.notes...)
	add := func(severity diag.Severity, rule string, found Found, message, hint string) {
		d := diag.Diagnostic{Pos: diag.Pos{File: r.File}, Severity: severity, Rule: rule, Message: message, Hint: hint}
		if found.Rows > 0 {
			d.Pos.Line = found.Lines[0]
			d.Message += " (" + r.where(found) + ")"
		}
		list = append(list, d)
	}
	if r.Input+r.NoArrival.Rows+r.Excluded.Rows == 0 {
		add(diag.Warning, "no-rows", Found{}, "the file has no rows", "")
	}
	for _, reason := range r.Reasons {
		message, hint := r.explain(reason)
		add(diag.Error, "quarantined", reason.Found, reason.Reason+": "+message, hint)
	}
	for _, reason := range r.Warnings {
		message, hint := r.explain(reason)
		add(diag.Warning, "kept-with-warning", reason.Found, reason.Reason+": "+message+", and the row is kept", hint)
	}
	if r.Excluded.Rows > 0 {
		severity := diag.Notice
		if r.Input == 0 {
			severity = diag.Warning
		}
		add(severity, "excluded", r.Excluded, "a row that does not meet source.where is left out of the totals", "")
	}
	for _, violation := range r.GrainViolations {
		severity, message := diag.Error, "accepted rows repeat "+r.grainValues(violation)
		if violation.Waived {
			severity, message = diag.Warning, message+", on a waived date"
		}
		add(severity, "grain", violation.Found, message, "")
	}
	if len(r.GrainViolations) == mostGrainViolations {
		add(diag.Notice, "grain", Found{}, fmt.Sprintf("%s break grain.unique in all; the first %d values are listed", rows(r.GrainBreaks), mostGrainViolations), "")
	}
	for _, field := range r.UnknownFields {
		add(diag.Warning, "unknown-field", field.Found, "the contract does not know "+diag.Quote(field.Name), r.unknownHint(field.Name))
	}
	if r.MoreUnknownFields {
		add(diag.Warning, "unknown-field", Found{}, fmt.Sprintf("there are more unknown fields than the %d listed", mostUnknownFields), "")
	}
	arrival, readable := r.c.Time.Arrival, ""
	if r.c.Time.ArrivalAsText {
		readable = "readable "
	}
	if r.NoArrival.Rows > 0 {
		add(diag.Error, "no-arrival", r.NoArrival, "a row with no "+readable+arrival+" never counts, and is left out of the totals", "fill it in, or leave the column out of the whole file")
	}
	if r.FutureArrival.Rows > 0 {
		add(diag.Warning, "future-arrival", r.FutureArrival, arrival+" is in the future: counted here, but a run would wait until then", "")
	}
	if r.Repeats.Rows > 0 {
		add(diag.Warning, "repeat", r.Repeats, "a key comes again after redelivery_within, and is accepted twice", "")
	}
	if r.Hold != nil {
		hint := ""
		if producer := r.c.Owners.Producer; producer != "" {
			hint = "the producer is " + strings.Join(strings.Fields(producer), " ")
		}
		add(diag.Error, "hold", Found{}, "publication would stop at arrival date "+r.Hold.Date+": "+strings.Join(r.Hold.why, "; "), hint)
	}
	return list
}

func (r *Report) where(found Found) string {
	unit := "line"
	if r.Format == datafile.Parquet {
		unit = "row"
	}
	if found.Rows == 1 {
		return "1 row"
	}
	lines := make([]string, len(found.Lines))
	for i, line := range found.Lines {
		lines[i] = strconv.Itoa(line)
	}
	if found.Rows > int64(len(lines)) {
		lines = append(lines, "…")
	}
	return fmt.Sprintf("%s: %ss %s", rows(found.Rows), unit, strings.Join(lines, ", "))
}

func (r *Report) grainValues(violation *GrainViolation) string {
	var parts []string
	for _, f := range r.c.Grain.Unique {
		parts = append(parts, f.Name+" "+strconv.Quote(violation.Values[f.Name]))
	}
	return strings.Join(parts, " with ")
}

// unknownHint points out a likely rename: a name close to one that is missing.
func (r *Report) unknownHint(name string) string {
	var missing []string
	for _, reason := range r.Reasons {
		if field, ok := strings.CutPrefix(reason.Reason, "missing:"); ok {
			missing = append(missing, field)
		}
	}
	if hint := diag.Suggest(name, missing); strings.HasPrefix(hint, "did you mean") {
		return hint
	}
	return "add it to fields, or to source.ignore"
}

// explain says what a reason means for its first row, and what to do.
func (r *Report) explain(reason *Reason) (message, hint string) {
	fault, name, _ := strings.Cut(reason.Reason, ":")
	f, value := r.c.Field(name), strconv.Quote(reason.Example)
	switch {
	case typed.Fault(fault) == typed.Missing:
		return "there is no value", ""
	case f == nil && strings.HasPrefix(reason.Example, "```"):
		return "the line is a Markdown code fence, not a JSON object", "delete it"
	case f == nil && reason.syntax != nil:
		return value + " is not JSON", reason.syntax.Error()
	case f == nil:
		return value + " is not a JSON object", ""
	case r.c.Masks(f):
		value = "a sensitive value"
	}
	switch typed.Fault(fault) {
	case typed.BadEnum:
		allowed := make([]string, len(f.Values))
		for i, v := range f.Values {
			allowed[i] = strings.Trim(strconv.Quote(contract.FormatValue(v)), `"`)
		}
		return value + " is not one of the values", diag.Suggest(reason.Example, allowed)
	case typed.BadRange:
		return value + " is out of range", r.limits(f)
	case typed.BadFormat:
		if f.Type == contract.String {
			return value + " does not match the pattern " + strconv.Quote(f.Pattern), ""
		}
	default:
	}
	if f.Epoch != 0 {
		return value + " is not a whole number of the field's epoch unit", formHint(contract.Integer, f, reason.Example)
	}
	return fmt.Sprintf("%s is not a valid %s", value, f.Type), formHint(f.Type, f, reason.Example)
}

func (r *Report) limits(f *contract.Field) string {
	var limits []string
	if f.Min != nil {
		limits = append(limits, "min is "+contract.FormatValue(f.Min))
	}
	if f.Max != nil {
		limits = append(limits, "max is "+contract.FormatValue(f.Max))
	}
	if f == r.c.Time.Event {
		limits = append(limits, fmt.Sprintf("an event is on or after %s, and at most %s after its arrival",
			r.c.Time.Earliest, contract.FormatDuration(r.c.Time.MaxAhead)))
		if !r.HasArrival && r.c.Time.Arrival != "" {
			limits = append(limits, "the file has no "+r.c.Time.Arrival+", so its rows arrive now or at --now")
		}
	}
	return strings.Join(limits, "; ")
}

var (
	exponentNumber  = regexp.MustCompile(`^[-+]?[\d.]+[eE][-+]?\d+$`)
	longFraction    = regexp.MustCompile(`^[-+]?\d{1,18}\.\d{10,}$`)
	formattedNumber = regexp.MustCompile(`^[-+(]?\p{Sc}?[\d.]+[,\p{Zs}'][\d.,\p{Zs}']+\)?$|^[-(]?\p{Sc}|[\p{Sc}円%]$`)
)

var forms = map[contract.Type]string{
	contract.Integer:   "write digits alone, with no fraction, within 64 bits",
	contract.Decimal:   "write at most 18 digits before the point and 9 after it",
	contract.Float:     "write a finite number such as 1.5 or 2e10",
	contract.Boolean:   "write true or false",
	contract.Date:      "write a real date as YYYY-MM-DD",
	contract.Timestamp: "write it as 2026-05-01T10:07:00+09:00",
	contract.JSON:      "write a JSON object or array",
}

// formHint names the usual reasons why a value that looks right cannot be read.
func formHint(t contract.Type, f *contract.Field, text string) string {
	reads := func(text string) bool {
		_, fault := typed.ReadValue(&contract.Field{Type: t, AsText: true, Zone: f.Zone, Round: f.Round}, text)
		return fault == ""
	}
	isNumber := t == contract.Integer || t == contract.Decimal || t == contract.Float
	switch {
	case text == masked:
	case reads(text) && (f.AsText || t == contract.String):
		return "types are strict: send it as a string, in quotes"
	case reads(text):
		return "types are strict: send it without quotes, or give the field stored_as: text"
	case reads(strings.TrimSpace(text)):
		return "it has spaces around it, and nothing is trimmed"
	case reads(norm.NFKC.String(text)):
		return "it has full-width characters"
	case t == contract.Timestamp && reads(text+"Z"):
		return "it has no offset: add one, or give the field the zone to read it in"
	case strings.HasPrefix(text, "0000-00-00"):
		return "if it stands for no value, list it in the field's missing_values"
	case t == contract.Decimal && f.Round == nil && longFraction.MatchString(text):
		return "a decimal has at most 9 places; if these are floats, give the field round, such as round: 2"
	case isNumber && t != contract.Float && f.Round == nil && exponentNumber.MatchString(text):
		return "exponent notation may have lost digits, as when a spreadsheet saves a long number; write every digit"
	case isNumber && formattedNumber.MatchString(text):
		return "write it with no currency sign or thousands separator, and with . as the decimal point"
	}
	return forms[t]
}

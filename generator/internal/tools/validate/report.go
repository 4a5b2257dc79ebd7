package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/datafile"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

// How much a report lists. Its counts are always whole.
const (
	mostLines           = 10
	mostGrainViolations = 20
	mostUnknownFields   = 100
	longestExample      = 80 // characters
)

const masked = "***"

// Report is the verdict on one file. Its JSON form is documented and stable.
type Report struct {
	Contract string          `json:"contract"`
	File     string          `json:"file"`
	Format   datafile.Format `json:"format"`
	// HasArrival is false if all rows were taken to arrive at Options.Now, or
	// the contract has no time.arrival.
	HasArrival bool `json:"has_arrival"`
	Counts
	Dates             []Date            `json:"arrival_dates"`
	Reasons           []*Reason         `json:"reasons"`
	Warnings          []*Reason         `json:"warnings"`
	Excluded          Found             `json:"excluded"`
	GrainBreaks       int64             `json:"grain_breaks"`
	GrainViolations   []*GrainViolation `json:"grain_violations"`
	UnknownFields     []*UnknownField   `json:"unknown_fields"`
	MoreUnknownFields bool              `json:"more_unknown_fields"`
	NoArrival         Found             `json:"no_arrival"`
	FutureArrival     Found             `json:"future_arrival"`
	Repeats           Found             `json:"repeats"`
	Hold              *Hold             `json:"hold"`

	c     *contract.Contract
	notes diag.List
}

// Counts divides rows by their verdict.
type Counts struct {
	Input       int64 `json:"input_rows"`
	Accepted    int64 `json:"accepted_rows"`
	Quarantined int64 `json:"quarantined_rows"`
	Duplicates  int64 `json:"duplicate_rows"`
}

func (c *Counts) add(more Counts) {
	c.Input += more.Input
	c.Accepted += more.Accepted
	c.Quarantined += more.Quarantined
	c.Duplicates += more.Duplicates
}

// Date is a row of c_audit.
type Date struct {
	Date string `json:"date"`
	Counts
	Held bool `json:"is_held"`
}

// Found counts rows, and keeps the first of their lines.
type Found struct {
	Rows  int64 `json:"rows"`
	Lines []int `json:"lines,omitempty"`
}

func (f *Found) add(line int) {
	f.Rows++
	if at, _ := slices.BinarySearch(f.Lines, line); at < mostLines {
		f.Lines = slices.Insert(f.Lines[:min(len(f.Lines), mostLines-1)], at, line)
	}
}

// Reason is one cause of quarantine, or of a warning. Example is the raw value on its first line.
type Reason struct {
	Reason string `json:"reason"`
	Found
	Example string `json:"example"`
	syntax  error  // of a payload that is not JSON
}

// GrainViolation is a set of grain.unique values that accepted rows repeat.
type GrainViolation struct {
	Values map[string]string `json:"values"`
	Found
	Waived bool `json:"waived"`
}

// UnknownField is a column or payload key that the contract does not know.
type UnknownField struct {
	Name string `json:"name"`
	Found
}

// Hold is the arrival date at which publication would stop, and why.
type Hold struct {
	Date   string   `json:"date"`
	Causes []string `json:"causes"` // hold_above, hold_amount or grain
	why    []string
}

func newHold(c *contract.Contract, date contract.Day, t rowrules.Tally, breaksGrain bool) *Hold {
	hold := &Hold{Date: date.String()}
	because := func(cause, format string, args ...any) {
		hold.Causes, hold.why = append(hold.Causes, cause), append(hold.why, fmt.Sprintf(format, args...))
	}
	// To tell the thresholds apart, the evaluator is asked about each alone.
	exceedsOnly := func(rule contract.OnViolation) bool {
		alone := *c
		rule.MinRows = c.OnViolation.MinRows
		alone.OnViolation = rule
		return rowrules.New(&alone).Exceeds(t)
	}
	if above := c.OnViolation.HoldAbove; exceedsOnly(contract.OnViolation{HoldAbove: above}) {
		because("hold_above", "%s of its rows are quarantined (%s of %s), above hold_above of %s%%",
			percent(decimal.NewFromInt(t.Quarantined), decimal.NewFromInt(t.Input)), grouped(t.Quarantined), grouped(t.Input), above.Shift(2))
	}
	if amount := c.OnViolation.HoldAmount; exceedsOnly(contract.OnViolation{HoldAmount: amount}) {
		because("hold_amount", "%s of its %s is quarantined, above hold_amount of %s%%",
			percent(t.QuarantinedWeight, t.Weight), amount.Field.Name, amount.Above.Shift(2))
	}
	if breaksGrain {
		because("grain", "a row breaks grain.unique")
	}
	return hold
}

// percent rounds up, so that a share above a threshold never reads as equal to it.
func percent(part, whole decimal.Decimal) string {
	return part.Shift(2).DivRound(whole, 20).RoundCeil(2).String() + "%"
}

// shorten returns a copy, so that an example does not keep its whole row in memory.
func shorten(text string) string { return strings.Clone(diag.Shorten(text, longestExample)) }

// describe adds what is known of the file as a whole.
func (r *Report) describe(file *datafile.Reader, mapper *datafile.Mapper) {
	r.File, r.Format, r.HasArrival = file.Name, file.Format, mapper.HasArrival
	r.notes = file.Notes
	if file.Format == datafile.JSONLines {
		return
	}
	for _, f := range r.c.Fields {
		if !mapper.Has(f) {
			r.notes = append(r.notes, diag.Diagnostic{
				Pos: file.Pos(file.HeaderLine), Severity: diag.Warning, Rule: "missing-column",
				Message: fmt.Sprintf("the file has no column for %s, so every row is missing it", f.Name),
			})
		}
	}
}

package simulate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/datafile"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

// Exported reads a workload from a file of the contract's source rows. It calls
// progress now and then with the share that it has read.
func Exported(ctx context.Context, c *contract.Contract, file *datafile.Reader, progress func(done float64)) (*Workload, error) {
	mapper, e := datafile.NewMapper(c, file), newExport(c)
	if !mapper.HasArrival {
		return nil, refusal(file.Pos(file.HeaderLine), "export it with the rows: lag is measured from it", "the file has no arrival column %s", c.Time.Arrival)
	}
	for count := 0; ; count++ {
		record, err := file.Next()
		if errors.Is(err, io.EOF) {
			return e.finish(file)
		} else if err != nil {
			return nil, err
		}
		raw, err := mapper.Row(record)
		if err != nil {
			return nil, err
		}
		if count == maxEvents {
			return nil, refusal(file.Pos(record.Line), "export a sample of the keys, and price the full volume with --daily-rows", "cannot replay more than %s rows", grouped(maxEvents))
		}
		e.add(raw, record.Line)
		if count%4096 == 0 {
			done, _ := file.Progress()
			progress(done)
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
	}
}

func refusal(pos diag.Pos, hint, format string, args ...any) error {
	return diag.List{diag.Errorf(pos, "data-file", format, args...).WithHint(hint)}
}

// export gathers the times and keys of a user's rows.
type export struct {
	Workload
	c         *contract.Contract
	rules     *reference.Rules
	keys      map[string]int32
	skipped   int
	textBytes map[string]int // by field
	// The lines of the earliest and the latest arrival.
	firstLine, lastLine int
	first, last         int64
}

func newExport(c *contract.Contract) *export {
	return &export{
		Workload:  Workload{Zone: c.Time.Zone, JudgeFrom: math.MinInt32, JudgeTo: math.MaxInt32},
		c:         c,
		rules:     reference.New(c),
		keys:      map[string]int32{},
		textBytes: map[string]int{},
		first:     math.MaxInt64,
		last:      math.MinInt64,
	}
}

func (e *export) add(raw rowrules.Raw, line int) {
	judged := e.rules.Judge(raw)
	if !judged.Arrived || !judged.Valid() || judged.Delete {
		e.skipped++
		return
	}
	key, seen := e.keys[judged.Key]
	if !seen {
		key = int32(len(e.keys))
		e.keys[judged.Key] = key
	}
	event, isInstant := e.rules.Value(judged, e.c.Time.Event).(time.Time)
	if !isInstant {
		event = judged.Day.Start(e.Zone)
	}
	row := Row{Key: key, Event: event.UnixMicro(), Arrival: judged.Arrival.UnixMicro()}
	e.Rows = append(e.Rows, row)
	for _, f := range e.c.Fields {
		if f.Type == contract.String {
			text, _ := e.rules.Value(judged, f).(string)
			e.textBytes[f.Name] += len(text)
		}
	}
	if row.Arrival < e.first {
		e.first, e.firstLine = row.Arrival, line
	}
	if row.Arrival > e.last {
		e.last, e.lastLine = row.Arrival, line
	}
}

// finish schedules a run for each night, up to the one after the last arrival.
func (e *export) finish(file *datafile.Reader) (*Workload, error) {
	if len(e.Rows) == 0 {
		return nil, refusal(file.Pos(0), "tidemark validate says why rows are rejected", "none of its %d rows is a valid event with an arrival time", e.skipped)
	}
	e.Description, e.Keys, e.Start = file.Name, len(e.keys), e.dayOf(e.first)
	e.Nights = int(e.dayOf(e.last)-e.Start) + 1
	switch {
	case e.Nights < minNights:
		return nil, refusal(file.Pos(0), "export a longer period", "the rows arrived on %d dates, and a simulation needs %d", e.Nights, minNights)
	case e.Nights > maxNights:
		return nil, refusal(file.Pos(e.lastLine), "remove the row whose arrival time is wrong",
			"this row arrived on %s, more than 20 years after the one on line %d, on %s", e.dayOf(e.last), e.firstLine, e.Start)
	}
	if e.skipped > 0 {
		e.Notes = append(e.Notes, fmt.Sprintf("Rows left out because they are quarantined, are delete markers or have no arrival time: %s.", grouped(e.skipped)))
	}
	if e.c.Delivery.Keep == contract.KeepLatest || e.c.Delivery.Sequence != nil {
		e.Notes = append(e.Notes, "Each key counts on the day of the copy that arrived first: corrections are replayed as redeliveries.")
	}
	e.TextLengths = map[string]int{}
	for name, bytes := range e.textBytes {
		e.TextLengths[name] = (bytes + len(e.Rows)/2) / len(e.Rows)
	}
	workload := e.Workload // a copy, so that the keys can be freed
	return &workload, nil
}

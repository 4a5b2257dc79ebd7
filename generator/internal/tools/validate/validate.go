// Package validate judges a data file against a contract, with no warehouse.
// The evaluator judges each row; this package deduplicates and decides the hold
// as the rows stream by, remembering only a few bytes for each key.
package validate

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"runtime"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/datafile"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
)

const (
	batchRows   = 512
	batchBytes  = 1 << 20
	mostBatches = 8 // that are being judged at once
)

// Options are the parts of a run that the file does not give.
type Options struct {
	// Now is when the rows of a file with no arrival column arrive.
	Now time.Time
	// MaxRows, unless it is zero, is how many rows are read from the start of the file.
	MaxRows int
	// Rejected, if set, gets each quarantined row.
	Rejected *Rejected
	// Progress, if set, is told the rows so far and their share of the file,
	// which is zero if unknown.
	Progress func(rows int64, share float64)
}

// batch is a run of rows on its way from the reader to the counts.
type batch struct {
	lines   []int
	raws    []rowrules.Raw
	share   float64
	err     error // what ended the reading, io.EOF included
	judged  chan struct{}
	rows    []*rowrules.Row
	unknown [][]string
}

// Run reads the file to its end.
func Run(ctx context.Context, c *contract.Contract, file *datafile.Reader, options Options) (*Report, error) {
	rules, mapper := rowrules.New(c), datafile.NewMapper(c, file)
	now := options.Now.In(c.Time.Zone)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	batches := make(chan *batch, min(runtime.GOMAXPROCS(0), mostBatches))
	go func() {
		defer close(batches)
		for left := cmp.Or(options.MaxRows, math.MaxInt); ctx.Err() == nil; {
			b := readBatch(file, mapper, c.Time.Arrival, now, min(left, batchRows))
			if left -= len(b.raws); left == 0 && b.err == nil {
				b.err = io.EOF
			}
			go b.judge(rules, contract.DayOf(now))
			if batches <- b; b.err != nil {
				return
			}
		}
	}()

	counts := newCounter(c, rules, options)
	var err error
	for b := range batches {
		// After an error this only waits for the reader to let go of the file.
		if <-b.judged; err == nil {
			if err = counts.addBatch(b); err != nil {
				cancel()
			}
		}
	}
	if err == nil {
		return nil, ctx.Err()
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	report := counts.finish()
	report.describe(file, mapper)
	return report, nil
}

func readBatch(file *datafile.Reader, mapper *datafile.Mapper, arrival string, now any, most int) *batch {
	b := &batch{judged: make(chan struct{}), lines: make([]int, 0, batchRows), raws: make([]rowrules.Raw, 0, batchRows)}
	for size := 0; len(b.raws) < most && size < batchBytes; {
		var record datafile.Record
		var raw rowrules.Raw
		if record, b.err = file.Next(); b.err != nil {
			break
		}
		if raw, b.err = mapper.Row(record); b.err != nil {
			break
		}
		if arrival != "" && !mapper.HasArrival && raw[arrival] == nil {
			raw[arrival] = now
		}
		b.lines, b.raws = append(b.lines, record.Line), append(b.raws, raw)
		size += max(record.Size(), len(record.JSON))
	}
	b.share, _ = file.Progress()
	return b
}

func (b *batch) judge(rules *rowrules.Rules, today contract.Day) {
	defer close(b.judged)
	b.rows, b.unknown = make([]*rowrules.Row, len(b.raws)), make([][]string, len(b.raws))
	for i, raw := range b.raws {
		if b.rows[i] = rules.AsOf(rules.Judge(raw), today); !b.rows[i].Excluded {
			b.unknown[i] = rules.UnknownNames(raw)
		}
	}
}

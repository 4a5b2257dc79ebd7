package verify

import (
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// With source.copy: false the accepted rows are read from the source. While that
// differs from what the intake has read, a run may stop, and the staging view and the
// tests of its rows show the source. Whatever a run does build must still be exact.

// changedRows returns the rows in which the source differs from an intake that has no copy.
func (p *playback) changedRows() (rows []*rowrules.Row) {
	for _, in := range p.intakes {
		if in != nil && p.c.Source.NoCopy {
			rows = append(rows, p.rules.Drift(in, p.rows)...)
		}
	}
	return rows
}

// mayStopForChange reports whether an error names a date on which the source has changed, and a repair that reaches it.
func (p *playback) mayStopForChange(message string) bool {
	return strings.Contains(message, "The source has changed") && slices.ContainsFunc(p.changedRows(), func(row *rowrules.Row) bool {
		lastRead := row.ArrivalDate
		if in := p.intakes[0]; in != nil && len(p.intakes) == 1 {
			lastRead = max(lastRead, typed.DateIn(in.Cutoff, p.c.Time.Zone))
		}
		return strings.Contains(message, row.ArrivalDate.String()) && longestReread(message) >= int(lastRead-row.ArrivalDate)
	})
}

// showsChangedSource reports whether a relation or a test reads rows that the source has changed.
func (p *playback) showsChangedSource(name string) bool {
	readers := []string{p.name(contract.Staging)}
	for _, test := range []string{"repeats", "repeats_history", "differing_copies", "lateness"} {
		readers = append(readers, p.c.Name+"_"+test)
	}
	return slices.Contains(readers, name) && len(p.changedRows()) > 0
}

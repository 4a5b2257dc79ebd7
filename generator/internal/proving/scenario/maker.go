package scenario

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Values holds a row's value for each field. A field that is left out is null.
type Values = map[*contract.Field]contract.Value

// Maker makes single source rows, for a caller that decides what they say.
type Maker struct{ v *inventor }

// NewMaker returns a Maker of a contract's rows.
func NewMaker(c *contract.Contract) *Maker { return &Maker{newInventor(c, 1)} }

// FirstDay returns a date around which the contract allows events.
func (m *Maker) FirstDay() contract.Day { return m.v.firstDay() }

// Nth returns a field's nth valid value, from zero. They repeat only where the
// field's rules allow no more.
func (m *Maker) Nth(f *contract.Field, n int) contract.Value {
	// Each field has its own sequence, whatever was asked for before.
	for had := -1; had < len(m.v.used[f]) && len(m.v.used[f]) <= n; {
		had = len(m.v.used[f])
		m.v.Rand = rand.New(rand.NewPCG(uint64(had), 0))
		m.v.fresh(f)
	}
	if len(m.v.used[f]) == 0 {
		return nil
	}
	return m.v.used[f][n%len(m.v.used[f])]
}

// Arrange changes values, if it must, so that a clause holds or fails.
func (m *Maker) Arrange(values Values, clause contract.Clause, hold bool) {
	if holds := contains(clause.Values, values[clause.Field]) != clause.Not; holds != hold {
		m.v.Rand = rand.New(rand.NewPCG(0, 0))
		m.v.arrange(values, clause, hold)
	}
}

// Row returns values as the source stores them. Equal values give equal rows, and
// a time in text has its plainest form, which a hand-written cast can read.
func (m *Maker) Row(values Values, arrival time.Time) Row {
	c := m.v.c
	e := &event{values: values, raws: map[*contract.Field]any{}, columns: reference.Raw{}, arrival: arrival}
	for f, value := range values {
		if t, ok := value.(time.Time); ok && f.Epoch == 0 && (f.AsText || f.Origin.InPayload) {
			if e.raws[f] = reference.Text(t); f.Zone != nil {
				e.raws[f] = t.In(f.Zone).Format(localLayout)
			}
		}
	}
	if p := c.Source.Partition; p != nil && !isFieldColumn(c, p.Column) {
		e.columns[p.Column] = partitionValue(p, arrival)
	}
	if clocks := c.Time; clocks.ArrivalAsText && clocks.ArrivalEpoch != 0 {
		e.columns[clocks.Arrival] = reference.Text(arrival.UnixMicro() / clocks.ArrivalEpoch.Microseconds())
	} else if clocks.ArrivalAsText && !clocks.ArrivalIsDate {
		e.columns[clocks.Arrival] = reference.Text(arrival)
	}
	m.v.Rand = rand.New(noChance{})
	return Row{Values: m.v.encode(e), Readable: m.v.readableFrom(e)}
}

// noChance never gives a one-in-n chance, so each field is in its usual place.
type noChance struct{}

func (noChance) Uint64() uint64 { return math.MaxUint64 }

package simulate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/derive"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/cost"
)

// couponContract is priced when the user names no contract.
const couponContract = `
name: coupon_redemptions
version: 1
source: {name: app, table: coupon_redemptions}
grain: {key: [event_id]}
time: {event: event_ts, arrival: loaded_at, zone: UTC, earliest: 1900-01-01}
delivery: {keep: first, redelivery_within: 1d}
fields:
  - {name: event_id, type: string, required: true}
  - {name: event_ts, type: timestamp, required: true}
  - {name: member_id, type: string}
  - {name: campaign_id, type: string}
  - {name: discount_yen, type: integer, required: true, min: 0}
models:
  - name: mart_campaign_daily
    kind: daily
    by: [campaign_id]
    measures:
      - {name: redemptions, agg: count}
      - {name: discount_yen, agg: sum, field: discount_yen}
`

// The lengths of made-up texts, where no exported rows show them.
const (
	keyLength  = 36
	textLength = 8
)

// unpriced is the reason why the generated files cannot run on made-up rows.
type unpriced struct {
	node    string // the model or test that failed, if it got that far
	partner string // or the other input whose rows cannot be made up
	error
}

// subject is the contract that is priced, with made-up rows of its source.
type subject struct {
	*contract.Contract
	traffic *derive.Traffic
	// partners are the other inputs of its selects. They are built from the same
	// workload, and their own tables are on their own bills.
	partners      []subject
	unpartitioned bool // whatever the contract says
}

// contractOf returns the user's contract, or else the coupon contract with settings
// that fit the workload.
func (a *arrivals) contractOf(o Options) (*contract.Contract, error) {
	if o.Contract != nil {
		return o.Contract, nil
	}
	c, problems := contract.Parse("coupon_redemptions.yml", []byte(couponContract), nil)
	if c == nil {
		return nil, problems
	}
	if gaps := a.repeatGaps(o.Corrected); len(gaps) > 0 && gaps[len(gaps)-1] > c.Delivery.RedeliveryWithin {
		c.Delivery.RedeliveryWithin, _ = redeliveryWindow(gaps, 0)
	}
	return c, nil
}

// subjectOf returns a copy of a contract that can run on the workload.
func (a *arrivals) subjectOf(written *contract.Contract) subject {
	s := a.adapted(written)
	read := (&contract.Model{Inputs: written.Selects()}).Upstream()
	for _, partner := range written.Partners() {
		alone := *partner
		alone.Models = slices.DeleteFunc(slices.Clone(partner.Models), func(m *contract.Model) bool {
			return !slices.ContainsFunc(read, func(input contract.Input) bool { return input.Model == m })
		})
		s.partners = append(s.partners, a.adapted(&alone))
	}
	contracts, copies := map[string]*contract.Contract{}, map[*contract.Model]*contract.Model{}
	for _, member := range s.members() {
		contracts[member.Name], member.Models = member.Contract, slices.Clone(member.Models)
		for i, m := range member.Models {
			// An inherited relation is read once, and the made-up history has to be built.
			if m.Kind == contract.SQL || m.Inherit != nil {
				own := *m
				own.Inherit, own.Inputs = nil, slices.Clone(m.Inputs)
				member.Models[i], copies[m] = &own, &own
			}
		}
	}
	for _, m := range copies {
		for i, input := range m.Inputs {
			m.Inputs[i].Contract, m.Inputs[i].Model = contracts[input.Contract.Name], cmp.Or(copies[input.Model], input.Model)
		}
	}
	return s
}

func (a *arrivals) adapted(written *contract.Contract) subject {
	c := *written
	c.Time.Zone = a.Zone
	// The made-up history may begin before the real one, and there is no other system to compare with.
	c.Time.Earliest = min(c.Time.Earliest, contract.DayOf(time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)))
	c.Reconcile.Against = nil
	// The source may also be a lookup's or a partner's, and each needs rows of its own.
	if madeUp := c.Name + "_made_up_rows"; c.Source.Ref != "" {
		c.Source.Ref = madeUp
	} else {
		c.Source.Table = madeUp
	}
	return subject{Contract: &c, unpartitioned: a.unpartitioned, traffic: derive.NewTraffic(&c, func(f *contract.Field) int {
		if length, isKnown := a.TextLengths[f.Name]; isKnown {
			return length
		} else if slices.Contains(c.Grain.Key, f) {
			return keyLength
		}
		return textLength
	})}
}

// members lists the subject and then its partners.
func (s subject) members() []subject { return append([]subject{s}, s.partners...) }

// lookups returns the relations that the members look up, once their rows are made.
// The first member to name a relation gives its rows, and later ones add their columns.
func (s subject) lookups() (inputs []target.Input) {
	for _, member := range s.members() {
		for _, input := range member.traffic.Lookups() {
			at := slices.IndexFunc(inputs, func(known target.Input) bool { return known.Source == input.Source && known.Name == input.Name })
			if at < 0 {
				inputs = append(inputs, input)
				continue
			}
			shared := &inputs[at]
			for _, column := range input.Columns {
				if !slices.ContainsFunc(shared.Columns, func(known target.Column) bool { return known.Name == column.Name }) {
					shared.Columns = append(shared.Columns, column)
					for i := range shared.Rows {
						shared.Rows[i] = append(shared.Rows[i], nil)
					}
				}
			}
		}
	}
	return inputs
}

func (s subject) row(r Row) (target.Row, error) {
	return s.traffic.Row(int(r.Key), time.UnixMicro(r.Event).UTC(), time.UnixMicro(r.Arrival).UTC())
}

// changeAmount adds one to each number of a row that can grow and leave it valid.
// Where none has a column of its own, a new version differs only in its arrival.
func (s subject) changeAmount(row target.Row) {
	fixed := slices.Concat(s.Grain.Key, s.Grain.Unique, s.Source.Where.Fields(), s.Delivery.DeleteWhen.Fields(), s.Delivery.TruncateWhen.Fields(), s.Delivery.PreviousKey, []*contract.Field{s.Time.Event})
	columns := s.traffic.Input().Columns
	for _, f := range s.Fields {
		at := slices.IndexFunc(columns, func(column target.Column) bool { return column.Name == f.Origin.Dotted() })
		if at < 0 || f.Origin.InPayload || f.Max != nil || f.Values != nil || slices.Contains(fixed, f) {
			continue
		}
		switch amount := row[at].(type) {
		case int64:
			row[at] = amount + 1
		case float64:
			row[at] = amount + 1
		case decimal.Decimal:
			row[at] = amount.Add(decimal.NewFromInt(1))
		}
	}
}

// source says how the source table is taken to be partitioned: by source.partition,
// or else by an arrival that is a timestamp or a date.
func (s subject) source() cost.Source {
	source := cost.Source{Table: s.traffic.Input().Name}
	switch {
	case s.unpartitioned:
	case s.Source.Partition != nil:
		source.PartitionColumn = s.Source.Partition.Column
	case s.Time.ArrivalEpoch == 0 && !s.Time.ArrivalAsText:
		source.PartitionColumn = s.Time.Arrival
	}
	return source
}

// rowSizes is the bytes of one source row that each kind of query reads.
type rowSizes struct {
	whole, key   float64
	search       float64 // the event and the arrival, to find touched days
	totals       float64 // the event, and what the models use
	deduplicated float64 // those, the key and the order of copies
}

// sizes measures a row that is like the given one. A column is read whole, so one
// field of a payload costs all of it.
func (s subject) sizes(like Row) rowSizes {
	input := s.traffic.Input()
	row, _ := s.row(like) // without a row, text columns count as empty
	bytesOf := func(fields []*contract.Field, columns ...string) (bytes float64) {
		for _, f := range fields {
			if f.Origin.InPayload {
				columns = append(columns, s.Source.Payload)
			} else {
				columns = append(columns, f.Origin.Path[0])
			}
		}
		for i, column := range input.Columns {
			if slices.Contains(columns, column.Name) {
				var value any
				if row != nil {
					value = row[i]
				}
				bytes += cost.SizeOf(column, value)
			}
		}
		return bytes
	}
	event := []*contract.Field{s.Time.Event}
	used := slices.Concat(event, s.usedFields())
	return rowSizes{
		whole:        bytesOf(s.Fields, s.Time.Arrival),
		key:          bytesOf(s.Grain.Key),
		search:       bytesOf(event, s.Time.Arrival),
		totals:       bytesOf(used),
		deduplicated: bytesOf(slices.Concat(used, s.Grain.Key, s.Delivery.Sequence), s.Time.Arrival),
	}
}

// usedFields lists the source's fields that the models group by, measure or filter on,
// themselves or through an expression or a lookup.
func (s subject) usedFields() []*contract.Field {
	used := slices.Concat(s.Source.Where.Fields(), s.Delivery.DeleteWhen.Fields(), s.Delivery.TruncateWhen.Fields(), s.Delivery.PreviousKey)
	for _, m := range s.Models {
		if !m.HasMeasures() {
			return s.Fields
		}
		used = append(used, s.UsedBy(m)...)
	}
	return slices.DeleteFunc(contract.Closure(used...), func(f *contract.Field) bool { return !slices.Contains(s.Fields, f) })
}

// counting returns the contract with one model, which counts each day's events.
// That is the figure on which every strategy is judged.
func (s subject) counting() subject {
	c := *s.Contract
	c.Computed, c.Lookups, c.Models = nil, nil, []*contract.Model{{
		Relation: contract.Relation{Name: c.Name + "_events_by_day"}, Kind: contract.Daily, Day: "event_day", Period: contract.ByDay,
		Measures: []*contract.Measure{{Name: "events", Agg: contract.Count}},
	}}
	return subject{Contract: &c, traffic: s.traffic}
}

// files returns the generated files, and the names of the models and tests that are the partners'.
func (s subject) files() (files map[string]string, theirs map[string]bool, err error) {
	p := &project.Project{
		Name:     "simulation",
		Settings: project.Settings{Warehouses: []string{"bigquery"}, ModelsDir: "models", MacrosDir: "macros", TestsDir: "tests"},
	}
	for _, member := range s.members() {
		p.Contracts = append(p.Contracts, member.Contract)
	}
	slices.SortFunc(p.Contracts, func(a, b *contract.Contract) int { return strings.Compare(a.Name, b.Name) })
	files, err = generate.Files(p)
	theirs = map[string]bool{}
	for file := range files {
		if owner := generate.Owner(p, file); owner != nil && owner != s.Contract && !strings.HasPrefix(file, p.Settings.MacrosDir+"/") {
			theirs[strings.TrimSuffix(path.Base(file), ".sql")] = true
		}
	}
	return files, theirs, err
}

func (s subject) describe(sizes rowSizes) string {
	partitions := "has no partitions, so every strategy pays for all its rows whenever it reads it"
	if column := s.source().PartitionColumn; column != "" {
		partitions = "is partitioned by the day of " + column
	}
	return fmt.Sprintf("The contract is %s. Its made-up rows have %.0f bytes, and its source %s.", s.Name, sizes.whole, partitions)
}

package simulate

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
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

// errNoRows marks a contract whose rules no made-up rows can keep.
var errNoRows = errors.New("tidemark's own row is left out")

// subject is the contract that is priced, with made-up rows of its source.
type subject struct {
	*contract.Contract
	traffic *scenario.Traffic
}

// subjectOf returns the user's contract, or else the coupon contract with settings
// that fit the workload.
func (a *arrivals) subjectOf(user *contract.Contract) (subject, error) {
	var c *contract.Contract
	if user == nil {
		coupon, problems := contract.Parse("coupon_redemptions.yml", []byte(couponContract), nil)
		if coupon == nil {
			return subject{}, problems
		}
		c = coupon
		if gaps := a.repeatGaps(); len(gaps) > 0 && gaps[len(gaps)-1] > c.Delivery.RedeliveryWithin {
			c.Delivery.RedeliveryWithin, _ = redeliveryWindow(gaps, 0)
		}
	} else {
		own := *user
		c = &own
		// The made-up history may begin before the real one, and there is no other system to compare with.
		c.Time.Earliest = min(c.Time.Earliest, contract.DayOf(time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)))
		c.Reconcile.Against = nil
	}
	c.Time.Zone = a.Zone
	return subject{c, scenario.NewTraffic(c, func(f *contract.Field) int {
		if length, isKnown := a.TextLengths[f.Name]; isKnown {
			return length
		} else if slices.Contains(c.Grain.Key, f) {
			return keyLength
		}
		return textLength
	})}, nil
}

func (s subject) row(r Row) (target.Row, error) {
	row, err := s.traffic.Row(int(r.Key), time.UnixMicro(r.Event).UTC(), time.UnixMicro(r.Arrival).UTC())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNoRows, err)
	}
	return row, nil
}

// source says how the source table is taken to be partitioned: by source.partition,
// or else by an arrival that is a timestamp or a date.
func (s subject) source() cost.Source {
	input := s.traffic.Input()
	source := cost.Source{Name: input.Source, Table: input.Name}
	if s.Source.Partition != nil {
		source.PartitionColumn = s.Source.Partition.Column
	} else if s.Time.ArrivalEpoch == 0 && !s.Time.ArrivalAsText {
		source.PartitionColumn = s.Time.Arrival
	}
	return source
}

// rowSizes is the bytes of one source row that each kind of query reads.
type rowSizes struct {
	whole        float64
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
		search:       bytesOf(event, s.Time.Arrival),
		totals:       bytesOf(used),
		deduplicated: bytesOf(slices.Concat(used, s.Grain.Key, s.Delivery.Sequence), s.Time.Arrival),
	}
}

// usedFields lists the fields that the models group by, measure or filter on.
func (s subject) usedFields() (used []*contract.Field) {
	clauses := slices.Concat(s.Source.Where, s.Delivery.DeleteWhen)
	for _, m := range s.Models {
		if !m.HasMeasures() {
			return s.Fields
		}
		used, clauses = append(used, m.By...), append(clauses, m.Where...)
		for _, measure := range m.Measures {
			if clauses = slices.Concat(clauses, measure.Where, measure.NegateWhen); measure.Field != nil {
				used = append(used, measure.Field)
			}
		}
	}
	for _, clause := range clauses {
		used = append(used, clause.Field)
	}
	return used
}

// counting returns the contract with one model, which counts each day's events.
// That is the figure on which every strategy is judged.
func (s subject) counting() *contract.Contract {
	c := *s.Contract
	c.Models = []*contract.Model{{
		Relation: contract.Relation{Name: c.Name + "_events_by_day"}, Kind: contract.Daily, Day: "event_day",
		Measures: []*contract.Measure{{Name: "events", Agg: contract.Count}},
	}}
	return &c
}

func filesOf(c *contract.Contract) (map[string]string, error) {
	return generate.Files(&project.Project{
		Name:      "simulation",
		Settings:  project.Settings{Warehouses: []string{"bigquery"}, ModelsDir: "models", MacrosDir: "macros", TestsDir: "tests"},
		Contracts: []*contract.Contract{c},
	})
}

func (s subject) describe(sizes rowSizes) string {
	partitions := "has no partitions"
	if column := s.source().PartitionColumn; column != "" {
		partitions = "is partitioned by the day of " + column
	}
	return fmt.Sprintf("The contract is %s. Its made-up rows have %.0f bytes, and its source %s.", s.Name, sizes.whole, partitions)
}

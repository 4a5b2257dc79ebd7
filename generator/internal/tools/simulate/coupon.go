package simulate

import (
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/generating/generate"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// couponContract is the contract whose files are billed. Its rows are those that
// the hand-written strategies are billed for, so the two can be compared.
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

const campaigns = 20

var couponColumns = []target.Column{
	{Name: "event_id", Type: "string"}, {Name: "event_ts", Type: "timestamp"}, {Name: "member_id", Type: "string"},
	{Name: "campaign_id", Type: "string"}, {Name: "discount_yen", Type: "integer"}, {Name: "loaded_at", Type: "timestamp"},
}

func (r Row) amount() int64 { return 100 + int64(r.Key)%997 }

func (r Row) coupon() target.Row {
	return target.Row{
		fmt.Sprintf("%036d", r.Key), time.UnixMicro(r.Event).UTC(), fmt.Sprintf("m%07d", r.Key%1_000_003),
		fmt.Sprintf("c%07d", r.amount()%campaigns), r.amount(), time.UnixMicro(r.Arrival).UTC(),
	}
}

// billedContract returns the coupon contract with the settings that decide what a run
// reads: the user's, or else ones that fit the workload.
func (a *arrivals) billedContract(user *contract.Contract) (*contract.Contract, error) {
	c, problems := contract.Parse("coupon_redemptions.yml", []byte(couponContract), nil)
	if c == nil {
		return nil, problems
	}
	c.Time.Zone = a.Zone
	if user == nil {
		if gaps := a.repeatGaps(); len(gaps) > 0 && gaps[len(gaps)-1] > c.Delivery.RedeliveryWithin {
			c.Delivery.RedeliveryWithin, _ = redeliveryWindow(gaps, 0)
		}
		return c, nil
	}
	c.Time.Safety, c.Time.Recheck, c.Time.MaxAhead = user.Time.Safety, user.Time.Recheck, user.Time.MaxAhead
	c.Time.Earliest = min(c.Time.Earliest, user.Time.Earliest)
	c.Delivery.Keep, c.Delivery.RedeliveryWithin = user.Delivery.Keep, user.Delivery.RedeliveryWithin
	c.Reconcile.Days = user.Reconcile.Days
	if slices.ContainsFunc(user.Models, countsDistinct) {
		mart := c.Models[0]
		mart.Measures = append(mart.Measures, &contract.Measure{Name: "members", Agg: contract.CountDistinct, Field: c.Field("member_id")})
	}
	return c, nil
}

func countsDistinct(m *contract.Model) bool {
	return slices.ContainsFunc(m.Measures, func(measure *contract.Measure) bool { return measure.Agg == contract.CountDistinct })
}

func filesOf(c *contract.Contract) (map[string]string, error) {
	return generate.Files(&project.Project{
		Name:      "simulation",
		Settings:  project.Settings{Warehouses: []string{"bigquery"}, ModelsDir: "models", MacrosDir: "macros", TestsDir: "tests"},
		Contracts: []*contract.Contract{c},
	})
}

func describeBilledContract(c *contract.Contract, user *contract.Contract) string {
	lookUp := "keys looked up in all history"
	if within := c.Delivery.RedeliveryWithin; within > 0 {
		lookUp = "redelivery_within: " + contract.FormatDuration(within)
	}
	text := fmt.Sprintf("The files are those of the coupon contract (82 bytes a row, keep: %s, %s)", c.Delivery.Keep, lookUp)
	if user != nil {
		text += ", with the clocks, the delivery and any count_distinct of " + user.Name + ", but not its fields or models"
	}
	return text + "."
}

package suite

import (
	"slices"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// kindsOf says which kinds of model and of source a contract has. It lists them all.
func kindsOf(c *contract.Contract) map[string]bool {
	hasModel := func(such func(*contract.Model) bool) bool { return slices.ContainsFunc(c.Models, such) }
	clocks, delivery := c.Time, c.Delivery
	kinds := map[string]bool{
		"a model by week":     hasModel(func(m *contract.Model) bool { return m.Period == contract.ByWeek }),
		"a model by month":    hasModel(func(m *contract.Model) bool { return m.Period == contract.ByMonth }),
		"a window":            hasModel(func(m *contract.Model) bool { return m.Window > 0 }),
		"as_of":               hasModel(func(m *contract.Model) bool { return m.AsOf != nil }),
		"a model of a batch":  hasModel(func(m *contract.Model) bool { return m.From != nil }),
		"a lookup":            len(c.Lookups) > 0,
		"a declared source":   c.Source.Table != "",
		"a ref for a source":  c.Source.Ref != "",
		"typed columns":       c.Source.Payload == "",
		"text columns":        slices.ContainsFunc(c.Fields, func(f *contract.Field) bool { return f.AsText }),
		"a payload":           c.Source.Payload != "",
		"a partition column":  c.Source.Partition != nil,
		"a mutable source":    c.Source.Mutable,
		"an expiring source":  c.Source.Retention > 0,
		"no copy":             c.Source.NoCopy,
		"no arrival":          clocks.Arrival == "",
		"an arrival date":     clocks.ArrivalIsDate,
		"an arrival epoch":    clocks.ArrivalEpoch != 0,
		"keep: first":         delivery.Keep == contract.KeepFirst,
		"keep: latest":        delivery.Keep == contract.KeepLatest,
		"a change feed":       len(delivery.Sequence) > 0 && len(delivery.DeleteWhen) > 0,
		"copies within a day": delivery.SameDay,
	}
	for _, kind := range []contract.Kind{contract.Daily, contract.Running, contract.Current, contract.Batch, contract.History, contract.SQL} {
		kinds["kind: "+string(kind)] = len(c.ModelsOfKind(kind)) > 0
	}
	return kinds
}

func TestEveryEnginePlaysEveryKindInCI(t *testing.T) {
	for _, warehouse := range all {
		played := map[string]bool{
			"primitives": false, "changed contract": false, "pruning and erasure": false, "takeover": false, "pruned lookup": false,
		}
		if warehouse == "postgres" {
			played["upgrade"] = false
		}
		for _, k := range casesOf(t, warehouse, false) {
			played[k.Name] = true
			if k.Name == "stored values" || k.Name == "upgrade" {
				continue // they play only some of their contracts
			}
			for _, c := range k.Contracts {
				for kind, has := range kindsOf(c) {
					played[kind] = played[kind] || has
				}
			}
		}
		for name, is := range played {
			if !is {
				t.Errorf("%s never plays %s", warehouse, name)
			}
		}
	}
}

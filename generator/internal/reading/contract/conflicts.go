package contract

import (
	"slices"
	"time"
)

// checkDelivery refuses the combinations of keys for which the promise cannot hold.
func (p *parser) checkDelivery() {
	source, clocks, delivery := p.root.Get("source"), p.root.Get("time"), p.root.Get("delivery")
	keep, mutable := p.c.Delivery.Keep, p.c.Source.Mutable
	if keep == KeepLatest || delivery.Get("sequence") != nil || mutable {
		p.conflict(delivery.Key("redelivery_within"), "redelivery_within goes only with plain keep: first",
			"with keep: latest, a sequence or a mutable source, a copy of any age can win, so all history must be searched")
	}
	if keep == KeepFirst {
		p.conflict(delivery.Key("delete_when"), "delete_when needs keep: latest",
			"under keep: first a delete would lose to the row that it deletes")
	}
	if !mutable {
		return
	}
	if keep == KeepFirst {
		p.conflict(source.Key("mutable"), "source.mutable needs delivery.keep: latest",
			"an update erases the first version, so a rebuild could not find it")
	}
	p.conflict(delivery.Key("sequence"), "delivery.sequence does not go with source.mutable",
		"the source holds only the version written last, whatever its sequence")
	p.conflict(clocks.Key("recheck"), "time.recheck does not go with source.mutable",
		"every update changes an old arrival date, so each run would find differences")
	p.conflict(source.Key("retention"), "source.retention does not go with source.mutable",
		"a reread replaces all versions with the source as it stands, and would lose the expired rows")
}

func (p *parser) checkRetention() {
	retention := p.c.Source.Retention
	if retention == 0 {
		return
	}
	if time.Duration(p.c.Time.Recheck)*oneDay >= retention {
		p.conflict(p.root.Get("time", "recheck"), "time.recheck must be shorter than source.retention",
			"expired rows would look like rows that were erased")
	}
	if p.c.Delivery.RedeliveryWithin >= retention {
		p.conflict(p.root.Get("delivery", "redelivery_within"), "redelivery_within must be shorter than source.retention",
			"the first copy would expire before its repeat arrives")
	}
}

// checkFieldRoles makes the key, event and sequence fields required, and
// refuses what would let one of them be absent or hidden.
func (p *parser) checkFieldRoles() {
	for i, n := range p.items("fields") {
		var role string
		field := p.c.Fields[i]
		switch {
		case slices.Contains(p.c.Grain.Key, field):
			role = "a key field"
		case field == p.c.Time.Event:
			role = "the event field"
		case field == p.c.Delivery.Sequence:
			role = "the sequence"
		default:
			continue
		}
		if !field.Required {
			p.conflict(n.Get("required"), role+" is always required", "remove required: false")
		}
		field.Required = true
		p.conflict(n.Key("since"), role+" cannot have since", "every row needs it, whenever it arrived")
		p.conflict(n.Key("per"), role+" cannot have per", "every row needs a value of its own")
		if field.Sensitive && role != "the sequence" {
			p.conflict(n.Key("sensitive"), role+" cannot be sensitive", "tests print keys and days, so it could not stay hidden")
		}
	}
}

package generate

import (
	"sync"
	"time"
)

const day = 24 * time.Hour

// offsetRange is the least and the most that a zone is ahead of UTC.
type offsetRange struct{ Least, Most time.Duration }

var offsetRanges sync.Map

func offsetsOf(zone *time.Location) offsetRange {
	if known, ok := offsetRanges.Load(zone.String()); ok {
		return known.(offsetRange)
	}
	found := offsetRange{Least: day, Most: -day}
	for t := time.Unix(0, 0).In(zone); t.Year() < 2040; t = t.Add(7 * day) {
		_, seconds := t.Zone()
		offset := time.Duration(seconds) * time.Second
		found = offsetRange{Least: min(found.Least, offset), Most: max(found.Most, offset)}
	}
	offsetRanges.Store(zone.String(), found)
	return found
}

// datesSpanned is how many dates back a duration can reach from the start of a
// date, allowing for the short days of a zone that changes its clocks.
func datesSpanned(duration time.Duration, zone *time.Location) int {
	offsets := offsetsOf(zone)
	return int((duration + offsets.Most - offsets.Least + day - 1) / day)
}

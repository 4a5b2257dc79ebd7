package validate

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// grainBreaks is what breaks grain.unique among the accepted rows.
type grainBreaks struct {
	rows   int64
	dates  map[contract.Day]bool
	listed []*GrainViolation // those that start first in the file
}

// member is an accepted row within a group of equal grain.unique values.
type member struct {
	arrival int64
	line    int
	date    contract.Day
	index   uint32
}

// findGrainBreaks sorts the rows by a hash of their values, which takes eight
// bytes a row, and compares the values themselves only where hashes meet.
func findGrainBreaks(k *keys, accepted []string) *grainBreaks {
	breaks := &grainBreaks{dates: map[contract.Day]bool{}, listed: []*GrainViolation{}}
	unique := k.c.Grain.Unique
	if len(unique) == 0 {
		return breaks
	}
	hashed := make([]uint64, 0, len(accepted))
	for i, packed := range accepted {
		v := k.unpack(packed)
		if group := k.rules.Group(&v.Row, unique); group != "" && !v.Delete {
			hashed = append(hashed, maphash.String(k.seed, group)&^math.MaxUint32|uint64(i))
		}
	}
	slices.Sort(hashed)
	for from, to := 0, 0; from < len(hashed); from = to {
		for to < len(hashed) && hashed[to]>>32 == hashed[from]>>32 {
			to++
		}
		if to-from == 1 {
			continue
		}
		groups := map[string][]member{}
		for _, entry := range hashed[from:to] {
			v := k.unpack(accepted[uint32(entry)])
			group := k.rules.Group(&v.Row, unique)
			groups[group] = append(groups[group], member{v.Arrival.UnixMicro(), v.line, v.ArrivalDate, uint32(entry)})
		}
		for _, members := range groups {
			breaks.check(k, accepted, members)
		}
	}
	return breaks
}

func (b *grainBreaks) check(k *keys, accepted []string, members []member) {
	slices.SortFunc(members, func(x, y member) int { return cmp.Or(cmp.Compare(x.arrival, y.arrival), x.line-y.line) })
	violation := &GrainViolation{Waived: true}
	counted := -1
	for i := 1; i < len(members); i++ {
		if int(members[i].date-members[i-1].date) > k.c.Reconcile.Days {
			continue
		}
		if counted != i-1 {
			violation.add(members[i-1].line)
		}
		violation.add(members[i].line)
		violation.Waived = violation.Waived && slices.Contains(k.c.OnViolation.Waived, members[i].date)
		counted = i
		b.rows++
		b.dates[members[i].date] = true
	}
	if violation.Rows == 0 {
		return
	}
	// Those that count come first, so that waived ones cannot crowd them out.
	at, _ := slices.BinarySearchFunc(b.listed, violation, func(x, y *GrainViolation) int {
		return cmp.Or(typed.Compare(x.Waived, y.Waived), x.Lines[0]-y.Lines[0])
	})
	if at == mostGrainViolations {
		return
	}
	row := &k.unpack(accepted[members[0].index]).Row
	violation.Values = map[string]string{}
	for _, f := range k.c.Grain.Unique {
		violation.Values[f.Name] = shorten(typed.Text(k.rules.Value(row, f)))
		if f.Sensitive {
			violation.Values[f.Name] = masked
		}
	}
	b.listed = slices.Insert(b.listed, at, violation)
	b.listed = b.listed[:min(len(b.listed), mostGrainViolations)]
}

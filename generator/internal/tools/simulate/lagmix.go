package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// LagMix is bands of lag whose shares add up to one.
type LagMix []LagBand

// LagBand is a share of the events. Their lag is exponential if Mean is set, and
// otherwise uniform between From and To.
type LagBand struct {
	Share    float64
	Mean     time.Duration
	From, To time.Duration
}

// meansInTail is where an exponential lag is cut off: 1 event in 10^9 lies beyond.
const meansInTail = 21

// ParseLagMix reads bands such as "92%:~1m,8%:10m-3d".
func ParseLagMix(text string) (LagMix, error) {
	var mix LagMix
	total := 0.0
	for part := range strings.SplitSeq(text, ",") {
		band, ok := parseBand(strings.TrimSpace(part))
		if !ok {
			return nil, fmt.Errorf("%q is not a band of lag: write 8%%:10m-3d for a range, or 92%%:~1m for an exponential lag with that mean", part)
		}
		mix, total = append(mix, band), total+band.Share
	}
	if math.Abs(total-1) > 1e-9 {
		return nil, fmt.Errorf("the shares add up to %s, not 100%%", FormatShare(total))
	}
	return mix, nil
}

func parseBand(text string) (band LagBand, ok bool) {
	share, lag, _ := strings.Cut(text, ":")
	var errs [3]error
	band.Share, errs[0] = ParseShare(share)
	if mean, exponential := strings.CutPrefix(lag, "~"); exponential {
		band.Mean, errs[1] = contract.ParseDuration(mean)
	} else {
		from, to, _ := strings.Cut(lag, "-")
		band.From, errs[1] = contract.ParseDuration(from)
		band.To, errs[2] = contract.ParseDuration(to)
	}
	return band, errs == [3]error{} && band.From <= band.To && band.Mean < math.MaxInt64/meansInTail
}

func (m LagMix) String() string {
	bands := make([]string, len(m))
	for i, band := range m {
		lag := contract.FormatDuration(band.From) + "-" + contract.FormatDuration(band.To)
		if band.Mean > 0 {
			lag = "~" + contract.FormatDuration(band.Mean)
		}
		bands[i] = FormatShare(band.Share) + ":" + lag
	}
	return strings.Join(bands, ",")
}

// ParseShare reads a percentage from 0% to 100% as a fraction.
func ParseShare(text string) (float64, error) {
	number, isPercentage := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if inRange := value >= 0 && value <= 100; err != nil || !inRange || !isPercentage && value != 0 {
		return 0, fmt.Errorf("%q is not a percentage from 0%% to 100%%", text)
	}
	return value / 100, nil
}

// FormatShare writes a fraction as ParseShare reads it.
func FormatShare(fraction float64) string { return roundNumber(fraction*100) + "%" }

func (m LagMix) draw(random *rand.Rand) time.Duration {
	band, left := m[0], random.Float64()
	for i := 1; i < len(m) && left >= band.Share; i++ {
		band, left = m[i], left-band.Share
	}
	if band.Mean > 0 {
		return time.Duration(min(random.ExpFloat64(), meansInTail) * float64(band.Mean))
	}
	return band.From + time.Duration(random.Float64()*float64(band.To-band.From))
}

func (m LagMix) longest() (longest time.Duration) {
	for _, band := range m {
		if band.Share > 0 {
			longest = max(longest, band.To, meansInTail*band.Mean)
		}
	}
	return longest
}

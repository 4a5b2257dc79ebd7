package simulate

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
)

func grouped(n int) string { return humanize.Comma(int64(n)) }

// byteSize keeps three digits, enough to rank strategies that are close.
func byteSize(bytes float64) string {
	units := []string{"MiB", "GiB", "TiB", "PiB"}
	size := bytes / (1 << 20)
	for size >= 1000 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	decimals := 2 - min(max(int(math.Log10(size+0.005)), 0), 2)
	return fmt.Sprintf("%.*f %s", decimals, size, units[0])
}

// percent never shows an error as zero unless it is.
func percent(fraction float64) string {
	switch {
	case fraction == 0:
		return "0%"
	case math.Abs(fraction) < 0.00005:
		return fmt.Sprintf("%.1g%%", fraction*100)
	}
	return fmt.Sprintf("%.2f%%", fraction*100)
}

func signedPercent(fraction float64) string {
	if fraction > 0 {
		return "+" + percent(fraction)
	}
	return percent(fraction)
}

func dollars(amount float64) string {
	if amount > 0 && amount < 0.005 {
		return "<$0.01"
	}
	return "$" + humanize.FormatFloat("#,###.##", amount)
}

// span writes hours in the unit that reads best.
func span(hours float64) string {
	switch size := math.Abs(hours); {
	case size < 1.0/60:
		return fmt.Sprintf("%.0f s", hours*3600)
	case size < 1:
		return fmt.Sprintf("%.0f min", hours*60)
	case size < 72:
		return fmt.Sprintf("%.1f h", hours)
	}
	return fmt.Sprintf("%.1f days", hours/24)
}

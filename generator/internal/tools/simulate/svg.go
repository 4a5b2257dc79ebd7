package simulate

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
)

// The colours stay apart for readers with the common kinds of colour blindness.
const (
	ink       = "#1f2328"
	faint     = "#59636e"
	gridLine  = "#e4e7eb"
	blue      = "#0072b2"
	orange    = "#e69f00"
	green     = "#007a5a"
	vermilion = "#d55e00"
	purple    = "#b0568c"
	sky       = "#56b4e9"
)

const chartWidth = 860

// svg builds one chart. Every text passes through its methods, which escape it.
type svg struct {
	strings.Builder
}

// newSVG paints a background, so that the chart can also be read on a dark page.
func newSVG(title string, height int) *svg {
	s := &svg{}
	fmt.Fprintf(s, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" role="img" font-family="system-ui, Helvetica, Arial, sans-serif" font-size="12">`+"\n", chartWidth, height)
	fmt.Fprintf(s, "<title>%s</title>\n", html.EscapeString(title))
	s.rect(0, 0, chartWidth, float64(height), "#fff")
	fmt.Fprintf(s, `<text x="16" y="26" font-size="16" font-weight="600" fill="%s">%s</text>`+"\n", ink, html.EscapeString(title))
	return s
}

func (s *svg) end() string { return s.String() + "</svg>\n" }

func (s *svg) rect(x, y, width, height float64, fill string) {
	fmt.Fprintf(s, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`+"\n", x, y, width, height, fill)
}

// text anchors at its "start", "middle" or "end".
func (s *svg) text(x, y float64, anchor, fill, text string) {
	fmt.Fprintf(s, `<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s">%s</text>`+"\n", x, y, anchor, fill, html.EscapeString(text))
}

type point struct{ x, y float64 }

func (s *svg) line(stroke string, width float64, points ...point) {
	pairs := make([]string, len(points))
	for i, p := range points {
		pairs[i] = fmt.Sprintf("%.1f,%.1f", p.x, p.y)
	}
	fmt.Fprintf(s, `<polyline points="%s" fill="none" stroke="%s" stroke-width="%g" stroke-linejoin="round"/>`+"\n", strings.Join(pairs, " "), stroke, width)
}

func (s *svg) dot(p point, radius float64, fill, tooltip string) {
	fmt.Fprintf(s, `<circle cx="%.1f" cy="%.1f" r="%g" fill="%s" stroke="#fff"><title>%s</title></circle>`+"\n", p.x, p.y, radius, fill, html.EscapeString(tooltip))
}

// legend writes the entry with the given index, to the right of the plot.
func (s *svg) legend(index int, fill, name string) {
	y := plotTop + 8 + 20*float64(index)
	s.rect(plotRight+20, y-9, 10, 10, fill)
	s.text(plotRight+36, y, "start", ink, name)
}

// Every plot has these edges, and its legend to the right.
const (
	plotLeft  = 76.0
	plotRight = 640.0
	plotTop   = 64.0
)

// axis maps values from low to high onto coordinates from start to end.
type axis struct {
	low, high, start, end float64
	logarithmic           bool
}

// decades returns a logarithmic axis that spans whole powers of ten.
func decades(low, high, start, end float64) axis {
	first := math.Floor(math.Log10(low))
	return axis{math.Pow(10, first), math.Pow(10, max(math.Ceil(math.Log10(high)), first+1)), start, end, true}
}

func (a axis) at(value float64) float64 {
	low, high := a.low, a.high
	if a.logarithmic {
		low, high, value = math.Log(low), math.Log(high), math.Log(max(value, low))
	}
	return a.start + (value-low)/(high-low)*(a.end-a.start)
}

// ticks returns round values along the axis.
func (a axis) ticks() (ticks []float64) {
	if a.logarithmic {
		for power := math.Round(math.Log10(a.low)); power <= math.Round(math.Log10(a.high)); power++ {
			ticks = append(ticks, math.Pow(10, power))
		}
		return ticks
	}
	step := math.Pow(10, math.Floor(math.Log10((a.high-a.low)/3)))
	if (a.high-a.low)/step > 15 {
		step *= 5
	} else if (a.high-a.low)/step > 7 {
		step *= 2
	}
	for n := math.Ceil(a.low / step); n*step <= a.high; n++ {
		ticks = append(ticks, n*step)
	}
	return ticks
}

func (s *svg) shareGrid(y axis) {
	for _, tick := range y.ticks() {
		s.line(gridLine, 1, point{plotLeft, y.at(tick)}, point{plotRight, y.at(tick)})
		s.text(plotLeft-8, y.at(tick)+4, "end", faint, roundNumber(tick*100)+"%")
	}
}

func (s *svg) column(x, bottom float64, label string) {
	s.line(gridLine, 1, point{x, plotTop}, point{x, bottom})
	s.text(x, bottom+18, "middle", faint, label)
}

// roundNumber writes a tick without the noise of binary fractions, or a "-0".
func roundNumber(value float64) string {
	return strconv.FormatFloat(math.Round(value*1e9)/1e9+0, 'f', -1, 64)
}

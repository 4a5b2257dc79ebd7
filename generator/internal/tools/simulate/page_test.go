package simulate

import (
	"encoding/json"
	"encoding/xml"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestThePageIsSelfContainedAndItsChartsAreDrawable(t *testing.T) {
	punctual, free := Published(tokyo(t)), Defaults()
	punctual.EventsPerDay, punctual.Lag, punctual.Redelivered = 1, LagMix{{Share: 1}}, 0
	free.DollarsPerTiB, free.Lookbacks = 0, []int{30}
	noJudgedEvents := punctual
	noJudgedEvents.Weekdays, noJudgedEvents.JudgedDays = []float64{0, 1, 1, 1, 1, 1, 1}, 1

	for name, r := range map[string]*Report{
		"by hand":                    handWritten(t, fiveEvents(t), Defaults()),
		"no lag, no error, no price": handWritten(t, draw(t, punctual), free),
		"no judged events":           handWritten(t, draw(t, noJudgedEvents), Defaults()),
	} {
		r.Workload.Description = `<script src="x.js">.csv`
		page, err := r.Page()
		if err != nil {
			t.Fatal(err)
		}
		if found := regexp.MustCompile(`<(script|link|img)|url\(|NaN|Inf|-0%`).FindString(page); found != "" {
			t.Errorf("%s: the page has %s", name, found)
		}
		charts := regexp.MustCompile(`(?s)<svg.*?</svg>`).FindAllString(page, -1)
		for _, chart := range charts {
			if err := xml.Unmarshal([]byte(chart), new(struct{})); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		if _, err := json.Marshal(r); err != nil || len(charts) != 4 || !strings.Contains(page, "&lt;script") {
			t.Errorf("%s: %d charts; JSON: %v", name, len(charts), err)
		}
	}
}

func TestLongPeriodsAreChartedAsMeans(t *testing.T) {
	all := []DayError{{"2026-05-01", -1}, {"2026-05-02", 0}, {"2026-05-04", -0.25}, {"2026-05-05", -0.75}, {"2026-05-06", 1}}
	if got, want := meanErrors(all[1:], all, 2), []point{{0, 0}, {2, -0.5}, {4, 1}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

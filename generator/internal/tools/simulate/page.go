package simulate

import (
	_ "embed"
	"html/template"
	"strings"
)

//go:embed page.html
var pageText string

// Page returns the report as one HTML page that loads nothing else.
func (r *Report) Page() (string, error) {
	page, err := template.New("page").Parse(pageText)
	if err != nil {
		return "", err
	}
	var charts []template.HTML
	for _, chart := range []string{r.ErrorAgainstCost(), r.errorByDefect(), r.lagCurve(), r.errorByDay()} {
		charts = append(charts, template.HTML(chart))
	}
	var out strings.Builder
	err = page.Execute(&out, map[string]any{
		"Setting": r.setting(),
		"Advice":  r.Recommendation.Advice,
		"Charts":  charts,
		"Tables":  r.tables(),
		"Notes":   r.Notes,
	})
	return out.String(), err
}

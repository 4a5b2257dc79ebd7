package draft

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/datafile"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/validate"
)

// Judge validates the rows that a draft was made from against the draft, and
// sets Sample. It returns the counts in a line, and warnings of the rows that
// would not count. A draft with a TODO is not a contract yet, and is not judged.
func (r *Result) Judge(ctx context.Context, path string, options datafile.Options) (string, diag.List) {
	if r.Contract == nil {
		return "", nil
	}
	options.Contract = r.Contract
	file, err := datafile.Open(path, options)
	var report *validate.Report
	if err == nil {
		defer file.Close()
		report, err = validate.Run(ctx, r.Contract, file, validate.Options{Now: time.Now(), MaxRows: sampleRows})
	}
	if err != nil {
		return "", diag.List{{Severity: diag.Warning, Rule: "data-file", Message: "the sample could not be judged by its draft: " + err.Error()}}
	}
	r.Sample = &report.Counts
	findings := slices.DeleteFunc(report.Diagnostics(), func(d diag.Diagnostic) bool { return d.Severity != diag.Error && d.Rule != "excluded" })
	for i := range findings {
		if findings[i].Severity == diag.Error {
			findings[i].Severity = diag.Warning
		}
	}
	counts, _, _ := strings.Cut(report.Summary(), "\n")
	return counts, findings
}

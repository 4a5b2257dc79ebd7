package conventions

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/warehouses/suite"
)

// dbt 2 cannot be installed without a download from its makers, so this test
// stands in for running it. What it refuses comes from its source (dbt-labs/dbt-core
// at 43aa6e8), whose Jinja is a fork of minijinja.

var (
	jinjaTag     = regexp.MustCompile(`(?s)\{%.*?%\}|\{\{.*?\}\}`)
	jinjaString  = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`)
	quotedName   = regexp.MustCompile(`^['"]\w+['"]$`)
	jinjaComment = regexp.MustCompile(`(?s)\{#.*?#\}`)
)

var notInDBT2 = []struct {
	pattern         *regexp.Regexp
	example, reason string
	unless          string // the file guards the call with this
}{
	{pattern: regexp.MustCompile(`\.toordinal\(`), example: "day.toordinal()", reason: "a date has no toordinal"},
	{pattern: regexp.MustCompile(`\.microsecond\b`), example: "now.microsecond", reason: "a datetime has no microsecond"},
	{pattern: regexp.MustCompile(`\[\s*-[^\[\]:]*:`), example: "runs[-30:]", reason: "a slice from before the start is empty"},
	{pattern: regexp.MustCompile(`\[[^\[\]{}:]*:\s*-`), example: "text[20:-6]", reason: "a slice up to before the start runs to the end"},
	{
		pattern: regexp.MustCompile(`load_result\([^()]*\)\s*\.response|\bresponse\s*=\s*[\[{]`), example: "load_result(name).response",
		reason: "store_result takes only text, and load_result does not give it back",
	},
	// partition_expiration_days has no other value that means "off", so a run stops if it is still set.
	{
		pattern: regexp.MustCompile(`\b(incremental_predicates|predicates|contract|event_time|file_format|transient)['"]?\s*[:=]\s*[Nn]one\b`),
		example: "{'incremental_predicates': none}", reason: "a config of none is inherited from dbt_project.yml",
	},
	{pattern: regexp.MustCompile(`\.get_bq_table\(`), example: "adapter.get_bq_table(source)", reason: "get_bq_table is unimplemented", unless: "dbt_version"},
}

func dbt2Faults(content string) (faults []string) {
	for _, tag := range jinjaTag.FindAllString(jinjaComment.ReplaceAllString(content, ""), -1) {
		// A string may hold SQL or a regular expression that looks like a slice.
		code := jinjaString.ReplaceAllStringFunc(tag, func(text string) string { return cmp.Or(quotedName.FindString(text), "''") })
		for _, rule := range notInDBT2 {
			guarded := rule.unless != "" && strings.Contains(content, rule.unless)
			if !guarded && rule.pattern.MatchString(code) {
				faults = append(faults, "in dbt 2, "+rule.reason+": "+tag)
			}
		}
	}
	return faults
}

func TestTheFilesAvoidWhatDBT2ReadsDifferently(t *testing.T) {
	p := suite.Project(t, "bigquery")
	p.Settings.Warehouses = []string{"bigquery", "databricks", "postgres", "snowflake", "spark"}
	files := p.Files(t, p.Contracts...)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		for _, fault := range dbt2Faults(files[file]) {
			t.Errorf("%s: %s", path.Base(file), fault)
		}
	}
	for _, rule := range notInDBT2 {
		if len(dbt2Faults("{% set x = "+rule.example+" %}")) != 1 {
			t.Errorf("%s would pass", rule.example)
		}
	}
}

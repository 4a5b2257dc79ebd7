package generate

import (
	"fmt"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// This file passes what a contract has under its dbt keys on to the generated properties.

// ownProperties is what a column gets from the user. dbt 1.10 deprecated meta and
// tags outside config, and dbt 1.9 accepts them inside it.
type ownProperties struct {
	Quote      bool           `yaml:"quote,omitempty"`
	Config     map[string]any `yaml:"config,omitempty"`
	PolicyTags any            `yaml:"policy_tags,omitempty"`
	Tests      any            `yaml:"data_tests,omitempty"`
}

func ownPropertiesOf(given map[string]any, policyTags any) ownProperties {
	own := ownProperties{Config: map[string]any{}, PolicyTags: unrendered(policyTags)}
	for _, key := range []string{"meta", "tags"} {
		if given[key] != nil {
			own.Config[key] = unrendered(given[key])
		}
	}
	return own
}

// Own gives the user's properties as lines of YAML, or nothing.
func (c documentedColumn) Own() (string, error) {
	text, err := yamlLines(c.own)
	if text == "{}" {
		return "", err
	}
	return text, err
}

// unrendered returns a YAML value whose texts come through dbt's rendering unchanged.
func unrendered(value any) any {
	switch value := value.(type) {
	case string:
		return jinjaProof(value)
	case []any:
		return mapped(value, unrendered)
	case map[string]any:
		entries := make(map[string]any, len(value))
		for key, entry := range value {
			entries[key] = unrendered(entry)
		}
		return entries
	}
	return value
}

// withTests adds the user's tests to a column. dbt writes the column's name into
// their SQL, so a name that needs quotes has to say so.
func (p *plan) withTests(c documentedColumn, name string, given map[string]any) documentedColumn {
	if c.own.Tests = unrendered(given["data_tests"]); c.own.Tests == nil || !column(name).IsJinja {
		return c
	}
	c.own.Quote = true
	if plainName.MatchString(name) && p.warehouses.Lists("snowflake") {
		// A reserved word is stored there in upper case, like any other plain name.
		c.Name = yamldoc.OneLine(fmt.Sprintf("{{ '%s' if target.type == 'snowflake' else '%s' }}", strings.ToUpper(name), name))
	}
	return c
}

// modelTests gives a model's own tests as lines of YAML, or nothing.
func modelTests(given map[string]any) (string, error) {
	if given["data_tests"] == nil {
		return "", nil
	}
	return yamlLines(ownProperties{Tests: unrendered(given["data_tests"])})
}

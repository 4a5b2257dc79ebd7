package realdbt

import (
	"path/filepath"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// OddZone is the session time zone of the tests. It is 12:45 or 13:45 ahead of
// UTC, so SQL that leans on the session's zone goes visibly wrong.
const OddZone = "Pacific/Chatham"

// DuckDB returns dbt-duckdb from the named environment, on a file per target.
func DuckDB(environment string) *Warehouse {
	return &Warehouse{
		Name:        "duckdb",
		Environment: environment,
		Profile: func(dir, schema string) map[string]any {
			return map[string]any{
				"type":           "duckdb",
				"path":           filepath.Join(dir, "db_"+schema+".duckdb"),
				"config_options": map[string]any{"autoinstall_known_extensions": false, "threads": 1},
				"settings":       map[string]any{"TimeZone": OddZone},
			}
		},
		Dialect: Dialect{
			Quote:  DoubleQuote,
			String: StandardString,
			Types: map[target.Type]string{
				"string": "varchar", "integer": "bigint", "decimal": "decimal(38, 12)", "float": "double",
				"boolean": "boolean", "date": "date", "timestamp": "timestamptz", "datetime": "timestamp", "json": "json",
			},
			ArrayType:  "%s[]",
			ArrayValue: "cast([%s] as %s)",
			StructType: func(members []string) string { return "struct(" + strings.Join(members, ", ") + ")" },
			StructValue: func(names, values []string) string {
				members := make([]string, len(names))
				for i, name := range names {
					members[i] = StandardString(name) + ": " + values[i]
				}
				return "{" + strings.Join(members, ", ") + "}"
			},
			Texts: map[target.Type]string{"timestamp": "epoch_us(%s)"},
		},
	}
}

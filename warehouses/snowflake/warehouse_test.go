package snowflake

import (
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/warehouses/emulator"
)

func start(t *testing.T) *realdbt.Warehouse {
	t.Helper()
	port := emulator.Start(t, "dbt-snowflake", "serve_snowflake.py")
	w := &realdbt.Warehouse{
		Name:        "snowflake",
		Environment: "dbt-snowflake",
		Profile: func(_, _ string) map[string]any {
			return map[string]any{
				"type": "snowflake", "host": "127.0.0.1", "port": port, "protocol": "http", "connect_retries": 0,
				"account": "none", "user": "none", "password": "none", "database": "db", "warehouse": "none",
			}
		},
		Dialect: dialect,
	}
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	return w
}

var dialect = realdbt.Dialect{
	// A producer's lower-case names were written unquoted, so they are stored in upper case.
	Quote: func(name string) string {
		if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" {
			name = strings.ToUpper(name)
		}
		return realdbt.DoubleQuote(name)
	},
	String: realdbt.EscapedString,
	Types: map[target.Type]string{
		"string": "varchar", "integer": "bigint", "decimal": "number(38, 12)", "float": "double", "boolean": "boolean",
		"date": "date", "timestamp": "timestamp_tz", "datetime": "timestamp_ntz", "json": "variant",
	},
	ArrayType:  "variant%.0s",
	ArrayValue: "cast([%s] as %s)",
	StructType: func([]string) string { return "variant" },
	StructValue: func(names, values []string) string {
		members := make([]string, len(names))
		for i, name := range names {
			members[i] = realdbt.EscapedString(name) + ", " + values[i]
		}
		return "object_construct_keep_null(" + strings.Join(members, ", ") + ")"
	},
	Literals:       map[target.Type]string{"json": "parse_json(%s)"},
	Texts:          map[target.Type]string{"timestamp": "date_part(epoch_microsecond, %s)"},
	InsertBySelect: true,
}

package spark

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
)

// start returns dbt-spark with a local session, which lasts until the test ends.
func start(t *testing.T) *realdbt.Warehouse {
	t.Helper()
	if _, err := exec.LookPath("java"); err != nil {
		realdbt.Unavailable(t, errors.New("no Java is installed; run `make -C warehouses servers`"))
	}
	w := &realdbt.Warehouse{
		Name:        "spark",
		Environment: "dbt-spark",
		Env:         []string{"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost"},
		Profile: func(dir, _ string) map[string]any {
			return map[string]any{"type": "spark", "method": "session", "host": "localhost", "server_side_parameters": settings(dir)}
		},
		Dialect: realdbt.Dialect{
			Quote:  func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" },
			String: func(text string) string { return strings.ReplaceAll(realdbt.EscapedString(text), "${", `\u0024{`) },
			Types: map[target.Type]string{
				"string": "string", "integer": "bigint", "decimal": "decimal(38, 12)", "float": "double",
				"boolean": "boolean", "date": "date", "timestamp": "timestamp", "datetime": "timestamp_ntz", "json": "string",
			},
			ArrayType:  "array<%s>",
			ArrayValue: "cast(array(%s) as %s)",
			StructType: func(members []string) string { return "struct<" + strings.Join(members, ", ") + ">" },
			StructValue: func(names, values []string) string {
				members := make([]string, len(names))
				for i, name := range names {
					members[i] = realdbt.EscapedString(name) + ", " + values[i]
				}
				return "named_struct(" + strings.Join(members, ", ") + ")"
			},
			Texts:        map[target.Type]string{"timestamp": "unix_micros(%s)"},
			TableOptions: func(target.Input) string { return "using parquet" },
		},
	}
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	return w
}

// Spark records the stack at each step of planning, and its stacks are hundreds of frames deep.
const javaOptions = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=512m -Xmn1g" +
	" -XX:MaxJavaStackTraceDepth=20"

func settings(dir string) map[string]string {
	return map[string]string{
		"spark.master":               "local[1]",
		"spark.ui.enabled":           "false",
		"spark.local.dir":            filepath.Join(dir, "scratch"),
		"spark.sql.warehouse.dir":    filepath.Join(dir, "warehouse"),
		"spark.sql.session.timeZone": realdbt.OddZone,

		// The test's own rows may be older than the Gregorian calendar.
		"spark.sql.parquet.int96RebaseModeInWrite":    "CORRECTED",
		"spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",

		// The rest only cuts the fixed cost of small queries.
		"spark.sql.legacy.parameterSubstitution.constantsOnly": "true", // or each statement is parsed twice
		"spark.sql.catalogImplementation":                      "in-memory",
		"spark.sql.shuffle.partitions":                         "1",
		"spark.sql.adaptive.enabled":                           "false",
		"spark.sql.codegen.wholeStage":                         "false",
		"spark.sql.ui.explainMode":                             "simple",
		"spark.driver.memory":                                  "3g",
		"spark.driver.extraJavaOptions":                        javaOptions,
		"spark.sql.codegen.factoryMode":                        "NO_CODEGEN",
		"spark.sql.artifact.isolation.enabled":                 "false",
		"spark.sql.maxPlanStringLength":                        "1000",
		"spark.ui.showConsoleProgress":                         "false",
		"spark.shuffle.compress":                               "false",
		"spark.broadcast.compress":                             "false",
	}
}

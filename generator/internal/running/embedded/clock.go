package embedded

import (
	"fmt"
	"strings"
	"time"
)

// SetClock returns the SQL after which a connection to DuckDB, in UTC, takes a time for now.
// The macros hide the functions behind current_timestamp, current_date and their like.
func SetClock(now time.Time) string {
	var sql strings.Builder
	for _, function := range [][2]string{
		{"now", "timestamptz"}, {"get_current_timestamp", "timestamptz"}, {"transaction_timestamp", "timestamptz"},
		{"current_date", "date"}, {"today", "date"}, {"current_localtimestamp", "timestamp"},
		{"get_current_time", "timetz"}, {"current_localtime", "time"},
	} {
		fmt.Fprintf(&sql, `create or replace temporary macro "%s"() as timestamp '%s'::%s;`,
			function[0], now.UTC().Format("2006-01-02 15:04:05.999999"), function[1])
	}
	return sql.String()
}

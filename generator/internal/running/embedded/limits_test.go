//go:build cgo

package embedded_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/running/embedded"
)

func TestSQLReachesNeitherFilesNorTheNetwork(t *testing.T) {
	dir := filepath.ToSlash(t.TempDir())
	if err := os.WriteFile(dir+"/own.csv", []byte("a\n1\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("DuckDB asked for %s", r.URL) }))
	defer server.Close()

	for sql, want := range map[string]string{
		"from read_csv('" + dir + "/own.csv')":        "disabled",
		"from glob('" + dir + "/*')":                  "disabled",
		"copy (select 1) to '" + dir + "/new.csv'":    "disabled",
		"attach '" + dir + "/new.duckdb'":             "disabled",
		"load '" + dir + "/own.duckdb_extension'":     "disabled",
		"from read_csv('" + server.URL + "/a.csv')":   "disabled",
		"install absent from '" + server.URL + "'":    "disabled",
		"set enable_external_access = true":           "locked",
		"set memory_limit = '100GB'":                  "locked",
		"set temp_directory = '" + dir + "/spilling'": "locked",
	} {
		t.Run(sql[:6], func(t *testing.T) {
			open(t, model(`post_hook="`+sql+`"`, "select 1")).run(plain, "m", want)
		})
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v, %v", entries, err)
	}
}

const endless = "select sum(hash(range)) from range(1000000000000000)"

func TestARunawayIsStoppedAndTheRestGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		sql, want string
		limit     time.Duration
	}{
		"time":          {endless, "runaway query after 200ms", 200 * time.Millisecond},
		"macro's query": {"{{ run_query('" + endless + "') }}", "runaway query after 200ms", 200 * time.Millisecond},
		"table":         {"select repeat('x', 100000) || range from range(1000000)", "memory", time.Minute},
		"result":        {"{{ run_query('from range(1000000000000)') }}", "runaway query", time.Minute},
		"macro":         {"{% macro m() %}{{ m() }}{% endmacro %}{{ m() if execute }}", "runaway template", time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			files := model("materialized='table'", c.sql)
			files["models/next.sql"] = "select 1"
			s := open(t, files, embedded.NodeTimeout(c.limit))
			s.run(plain, "m", c.want)
			s.want("next", "[[1]]")
		})
	}
}

func TestACancelledRunIsAnError(t *testing.T) {
	s := open(t, model("materialized='table'", endless))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := s.Target.Run(ctx, plain); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

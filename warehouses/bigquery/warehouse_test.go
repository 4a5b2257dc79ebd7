package bigquery

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
	"github.com/tidemark-dev/tidemark/generator/warehouses/analyzer"
	"github.com/tidemark-dev/tidemark/generator/warehouses/emulator"
)

// gate stands between dbt and the emulator, which accepts much that BigQuery
// does not. It refuses each statement that Google's analyzer refuses.
type gate struct {
	emulator http.Handler
	project  analyzer.Project

	mutex      sync.Mutex
	statements []statement
	policyTags map[string]string // those that were sent, by table.column
}

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost || r.Method == http.MethodPatch {
		if err := g.admit(r); err != nil {
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]any{
				"message": err.Error(), "errors": []any{map[string]string{"reason": "invalidQuery", "message": err.Error()}},
			}})
			return
		}
	}
	g.emulator.ServeHTTP(w, r)
}

func (g *gate) admit(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	var job struct {
		Query         string
		Configuration struct{ Query struct{ Query string } }
		Schema        struct {
			Fields []struct {
				Name, Type string
				PolicyTags struct{ Names []string }
			}
		}
	}
	if err := json.Unmarshal(body, &job); err != nil {
		return err
	}
	// dbt adds a column or a tag through the API, and not with a statement.
	if table := tablePath.FindStringSubmatch(r.URL.Path); table != nil {
		for _, field := range job.Schema.Fields {
			if err := g.project.AddColumn(strings.Join(table[1:], "."), field.Name, field.Type); err != nil {
				return err
			}
			for _, tag := range field.PolicyTags.Names {
				g.mutex.Lock()
				g.policyTags[table[3]+"."+field.Name] = tag
				g.mutex.Unlock()
			}
		}
	}
	sql := cmp.Or(job.Query, job.Configuration.Query.Query)
	if sql == "" {
		return nil
	}
	scans, err := g.project.Analyze(sql)
	if err != nil {
		return fmt.Errorf("the analyzer refuses the statement: %w", err)
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.statements = append(g.statements, statement{node: nodeOf(sql), sql: sql, scans: scans})
	return nil
}

var tablePath = regexp.MustCompile(`/projects/([^/]+)/datasets/([^/]+)/tables/([^/]+)$`)

var nodeComment = regexp.MustCompile(`"node_id": "\w+\.\w+\.(\w+)`)

// nodeOf reads the model or test from dbt's query comment. The tests' own queries have none.
func nodeOf(sql string) string {
	if found := nodeComment.FindStringSubmatch(sql); found != nil {
		return found[1]
	}
	return ""
}

// take returns the statements that were admitted since the last call.
func (g *gate) take() []statement {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	taken := g.statements
	g.statements = nil
	return taken
}

// reset forgets the statements and the tags of earlier tests.
func (g *gate) reset() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.statements, g.policyTags = nil, map[string]string{}
}

func start(t *testing.T) (*realdbt.Warehouse, *gate) {
	t.Helper()
	port := emulator.Start(t, "local-bigquery", "serve_bigquery.py")
	g := &gate{emulator: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", port)})}
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	w := &realdbt.Warehouse{
		Name:        "bigquery",
		Environment: "dbt-bigquery",
		// With a token and a project, Google's library looks for no credentials.
		Profile: func(_, _ string) map[string]any {
			return map[string]any{
				"type": "bigquery", "method": "oauth-secrets", "token": "dummy", "project": "local",
				"api_endpoint": server.URL, "job_retries": 0,
			}
		},
	}
	w.Require(t)
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	return w, g
}

func backquote(name string) string { return "`" + name + "`" }

// dialect partitions the sources of the contracts as they say.
func dialect(contracts ...*contract.Contract) realdbt.Dialect {
	d := unpartitioned
	d.TableOptions = func(input target.Input) string {
		for _, c := range contracts {
			if input.Name != sourceTable(c) {
				continue
			}
			switch partition := c.Source.Partition; {
			case partition != nil && partition.Type == contract.Date:
				return "partition by " + backquote(partition.Column)
			case partition != nil:
				return "partition by date(" + backquote(partition.Column) + ")"
			case c.Time.Arrival == "" || c.Time.ArrivalAsText || c.Time.ArrivalEpoch != 0:
				return "" // there is no column of times to partition by
			case c.Time.ArrivalIsDate:
				return "partition by " + backquote(c.Time.Arrival)
			}
			return "partition by date(" + backquote(c.Time.Arrival) + ")"
		}
		return ""
	}
	return d
}

func sourceTable(c *contract.Contract) string { return cmp.Or(c.Source.Ref, c.Source.Table) }

var unpartitioned = realdbt.Dialect{
	Quote:  backquote,
	String: realdbt.EscapedString,
	Types: map[target.Type]string{
		"string": "string", "integer": "int64", "decimal": "bignumeric", "float": "float64",
		"boolean": "bool", "date": "date", "timestamp": "timestamp", "datetime": "datetime", "json": "json",
	},
	ArrayType:  "array<%s>",
	ArrayValue: "%[2]s[%[1]s]",
	StructType: func(members []string) string { return "struct<" + strings.Join(members, ", ") + ">" },
	StructValue: func(names, values []string) string {
		members := make([]string, len(names))
		for i, name := range names {
			members[i] = values[i] + " as " + backquote(name)
		}
		return "struct(" + strings.Join(members, ", ") + ")"
	},
	Literals:   map[target.Type]string{"json": "parse_json(%s, wide_number_mode => 'round')"},
	Texts:      map[target.Type]string{"timestamp": "unix_micros(%s)"},
	DropSchema: "drop schema if exists local.%s cascade",
}

package postgres

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
	"github.com/tidemark-dev/tidemark/generator/internal/testkit/realdbt"
)

// start runs a server on a socket of its own until the test ends. Its collation
// is linguistic, as in most real databases, so text does not sort by its bytes.
func start(t *testing.T) *realdbt.Warehouse {
	t.Helper()
	// Compiling a query takes longer than running it on a few rows.
	w, _ := startWith(t, "-c jit=off -c autovacuum=off -c full_page_writes=off")
	return w
}

func startWith(t testing.TB, options string) (w *realdbt.Warehouse, log string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "postgres") //nolint:usetesting // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	w, log = warehouse(dir), filepath.Join(dir, "log")
	w.Require(t)
	data := filepath.Join(dir, "data")
	run(t, dir, "initdb", "--no-sync", "--username=tidemark", "--auth=trust", "--encoding=UTF8",
		"--locale=C", "--locale-provider=icu", "--icu-locale=en-US", data)
	run(t, dir, "pg_ctl", "start", "--wait", "--pgdata", data, "--log", log, "--options",
		fmt.Sprintf("-c listen_addresses= -c unix_socket_directories=%s -c fsync=off -c timezone=%s %s", dir, realdbt.OddZone, options))
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
		run(t, dir, "pg_ctl", "stop", "--mode=immediate", "--pgdata", data)
	})
	return w, log
}

func run(t testing.TB, dir, program string, args ...string) {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + program) // Debian keeps them off the PATH
	if len(found) > 0 {
		program = found[len(found)-1]
	} else if _, err := exec.LookPath(program); err != nil {
		realdbt.Unavailable(t, errors.New("no Postgres server is installed; run `make -C warehouses servers`"))
	}
	command := exec.Command(program, args...)
	command.Dir = dir
	if os.Geteuid() == 0 { // Postgres refuses to run as root
		nobody, err := user.Lookup("nobody")
		if err != nil {
			t.Fatal(err)
		}
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		if err := os.Chown(dir, uid, gid); err != nil {
			t.Fatal(err)
		}
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
	}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func warehouse(socketDir string) *realdbt.Warehouse {
	return &realdbt.Warehouse{
		Name:        "postgres",
		Environment: "dbt-postgres",
		Profile: func(_, _ string) map[string]any {
			return map[string]any{
				"type": "postgres", "host": socketDir, "port": 5432, "user": "tidemark", "password": "", "dbname": "postgres",
			}
		},
		Dialect: realdbt.Dialect{
			ViewsHoldTables: true,

			Quote:  realdbt.DoubleQuote,
			String: realdbt.StandardString,
			Types: map[target.Type]string{
				"string": "text", "integer": "bigint", "decimal": "numeric", "float": "double precision",
				"boolean": "boolean", "date": "date", "timestamp": "timestamptz", "datetime": "timestamp", "json": "json",
			},
			ArrayType:  "%s[]",
			ArrayValue: "cast(array[%s] as %s)",
			StructType: structName,
			DeclareStruct: func(members []string) string {
				return fmt.Sprintf("do $$ begin create type %s as (%s); "+
					"exception when duplicate_object or unique_violation then null; end $$",
					structName(members), strings.Join(members, ", "))
			},
			StructValue: func(_, values []string) string { return "row(" + strings.Join(values, ", ") + ")" },
			Texts:       map[target.Type]string{"timestamp": "cast(extract(epoch from %s) * 1000000 as bigint)"},
		},
	}
}

func structName(members []string) string {
	return fmt.Sprintf("struct_%.8x", sha256.Sum256([]byte(strings.Join(members, ","))))
}

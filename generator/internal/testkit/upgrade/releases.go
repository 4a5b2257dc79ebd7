package upgrade

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// release is a tidemark whose tables may be in a user's warehouse. Under testdata,
// format<N>.txtar holds what it generates, and format<N>_keys.txt every key that it knows.
type release struct {
	format int
	// added names the contracts that no earlier release can read. It has theirs too.
	added []string
}

var releases = []release{
	{1, []string{"payments", "orders", "tpch_orders", "coupon_redemptions"}},
	{2, []string{"subscriptions", "clicks", "readings", "invoices", "credits"}},
}

func (r release) String() string { return fmt.Sprint("format", r.format) }

func (r release) contracts() (names []string) {
	for _, earlier := range releases {
		if earlier.format <= r.format {
			names = append(names, earlier.added...)
		}
	}
	return names
}

// files returns what the release generates for some contracts, and its shared macros.
func (r release) files(t testing.TB, contracts []*contract.Contract) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, file := range txtar.Parse(must(testdata.ReadFile("testdata/" + r.String() + ".txtar"))(t)).Files {
		header, _, _ := strings.Cut(string(file.Data), "\n")
		_, origin, isOwned := strings.Cut(header, " from ")
		if !isOwned || slices.ContainsFunc(contracts, func(c *contract.Contract) bool { return strings.HasPrefix(origin, c.File+" ") }) {
			files[file.Name] = string(file.Data)
		}
	}
	return files
}

// load returns a contract as the first release that could read it has it.
func load(t testing.TB, name string) fixture {
	t.Helper()
	at := slices.IndexFunc(releases, func(r release) bool { return slices.Contains(r.added, name) })
	if at < 0 {
		t.Fatalf("no release has a contract %s", name)
	}
	return releases[at].load(t, name)
}

func (r release) load(t testing.TB, name string) fixture {
	t.Helper()
	contracts := Contracts(t)
	at := slices.IndexFunc(contracts, func(c *contract.Contract) bool { return c.Name == name })
	if at < 0 || !slices.Contains(r.contracts(), name) {
		t.Fatalf("%s has no contract %s", r, name)
	}
	file := "fixtures/scenarios/" + name + ".yml"
	s, problems := scenario.Parse("", file, must(fs.ReadFile(projectFS(t), file))(t), contracts)
	f := fixture{contract: contracts[at], scenario: must(s, problems.Err())(t), own: map[string]string{}}
	// The evaluator describes today's tests, which are not the release's.
	for i, run := range s.Runs {
		s.Runs[i].SkipTests = run.SkipTests || run.At.Before(upgradedAt)
	}
	for file, owner := range handWritten {
		if owner == name {
			f.own[file] = string(must(fs.ReadFile(projectFS(t), file))(t))
		}
	}
	f.released = r.files(t, f.contracts())
	maps.Copy(f.released, f.own)
	return f
}

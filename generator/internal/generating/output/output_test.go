package output

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/stamp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// snapshot returns the content of each file under dir, and "/" for each folder.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(file string, entry fs.DirEntry, err error) error {
		if found[file] = "/"; err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, file))
			found[file] = string(data)
		}
		return err
	}))
	return found
}

func expectDisk(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, snapshot(t, dir)); diff != "" {
		t.Errorf("the disk (-want +got):\n%s", diff)
	}
}

// request asks for files in dir, finding the generated ones as the project does.
func request(t *testing.T, dir string, files map[string]File) Request {
	t.Helper()
	r := Request{Dir: dir, Files: files}
	for file, content := range snapshot(t, dir) {
		if stamp.Present(content) || strings.HasSuffix(file, stamp.TempSuffix) {
			r.Generated = append(r.Generated, file)
		}
	}
	return r
}

func compare(t *testing.T, r Request) *Plan {
	t.Helper()
	plan, err := Compare(r)
	must(t, err)
	return plan
}

func written(t *testing.T, files map[string]File) string {
	t.Helper()
	dir := t.TempDir()
	must(t, compare(t, request(t, dir, files)).Write(false))
	return dir
}

func put(t *testing.T, dir, file, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o666))
}

func kinds(plan *Plan) map[string]Kind {
	found := map[string]Kind{}
	for _, change := range plan.Changes {
		found[change.Path] = change.Kind
	}
	return found
}

var (
	before = map[string]File{
		"models/a/same.sql": {"same\n", "a.yml"}, "models/a/changed.sql": {"one\ntwo\n", "a.yml"},
		"models/b/deep/gone.sql": {"gone\n", "b.yml"}, "models/shared.yml": {"shared\n", ""},
	}
	after = map[string]File{
		"models/a/same.sql": {"same\n", "a.yml"}, "models/a/changed.sql": {"one\nthree\n", "a.yml"},
		"models/c/new.sql": {"new\n", "c.yml"}, "tests/c/new.sql": {"new\n", "c.yml"},
	}
)

func TestAnUpdateEqualsAFreshWrite(t *testing.T) {
	dir := written(t, before)
	untouched := snapshot(t, dir)
	plan := compare(t, request(t, dir, after))
	expectDisk(t, dir, untouched)
	if diff := cmp.Diff(map[string]Kind{
		"models/a/changed.sql": Changed, "models/b/deep/gone.sql": Leftover, "models/shared.yml": Leftover,
		"models/c/new.sql": Missing, "tests/c/new.sql": Missing,
	}, kinds(plan)); diff != "" || plan.Unchanged != 1 {
		t.Errorf("%d unchanged; (-want +got):\n%s", plan.Unchanged, diff)
	}
	if found := plan.Diagnostics(false)[0]; found.Pos.String() != "models/a/changed.sql:3" ||
		!strings.HasPrefix(found.Detail, "--- a/models/a/changed.sql\n+++ b/models/a/changed.sql\n@@") ||
		!strings.HasSuffix(found.Detail, " one\n-two\n+three\n") {
		t.Errorf("%+v", found)
	}
	must(t, plan.Write(false))
	expectDisk(t, dir, snapshot(t, written(t, after)))
}

func TestOnlyLimitsTheLeftovers(t *testing.T) {
	r := request(t, written(t, before), nil)
	r.Only = []string{"b.yml"}
	if diff := cmp.Diff(map[string]Kind{"models/b/deep/gone.sql": Leftover}, kinds(compare(t, r))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSomeonesWorkIsRefusedUnlessForced(t *testing.T) {
	for file, edit := range map[string]func(string) string{
		"models/a/same.sql":      func(text string) string { return text + "limit 1\n" },
		"models/a/changed.sql":   func(string) string { return "select 'mine'\n" },
		"models/b/deep/gone.sql": func(text string) string { return text + "limit 1\n" },
	} {
		dir := written(t, before)
		put(t, dir, file, edit(snapshot(t, dir)[file]))
		untouched, plan := snapshot(t, dir), compare(t, request(t, dir, after))
		if err := plan.Write(false); err == nil || !strings.HasPrefix(err.Error(), file) {
			t.Errorf("%s: %v", file, err)
		}
		expectDisk(t, dir, untouched)
		must(t, plan.Write(true))
		expectDisk(t, dir, snapshot(t, written(t, after)))
	}
}

func TestHarmlessDifferencesNeedNoForce(t *testing.T) {
	dir := written(t, before)
	files := snapshot(t, dir)
	put(t, dir, "models/a/same.sql", "\ufeff"+strings.ReplaceAll(files["models/a/same.sql"], "\n", "\r\n"))
	put(t, dir, "models/shared.yml", "")
	// A merge took the header of one side and the right content.
	put(t, dir, "models/a/changed.sql", strings.TrimSuffix(stamp.Add("changed.sql", "a.yml", "other"), "other")+"one\ntwo\n")
	want := map[string]Kind{"models/shared.yml": Missing, "models/a/changed.sql": Changed}
	if diff := cmp.Diff(want, kinds(compare(t, request(t, dir, before)))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNoNameOrLinkLeadsOutside(t *testing.T) {
	for _, c := range []struct{ file, link, target string }{
		{file: "../outside/x.sql"},
		{file: "models/../../outside/x.sql"},
		{file: `..\outside\x.sql`},
		{"models/x.sql", "models", "../outside"},
		{"x.sql", "x.sql", "../outside/x.sql"},
		{"x.sql", "x.sql", "../outside/absent.sql"},
		{"models/x.sql", "models", "."},
	} {
		parent := written(t, map[string]File{"outside/x.sql": {Content: "theirs\n"}, "project/y.sql": {Content: "y\n"}})
		dir := filepath.Join(parent, "project")
		if c.link != "" {
			must(t, os.Symlink(c.target, filepath.Join(dir, c.link)))
		}
		if _, err := Compare(Request{Dir: dir, Files: map[string]File{c.file: {Content: "ours\n"}}}); err == nil {
			t.Errorf("%+v was not refused", c)
		}
	}
}

func TestALinkMadeAfterComparingLeadsNowhere(t *testing.T) {
	outside := written(t, before)
	untouched := snapshot(t, outside)
	for _, files := range []map[string]File{after, nil} {
		dir := written(t, before)
		r := request(t, dir, files)
		plan := compare(t, r)
		must(t, os.RemoveAll(filepath.Join(dir, "models")))
		must(t, os.Symlink(filepath.Join(outside, "models"), filepath.Join(dir, "models")))
		if plan.Write(true) == nil {
			t.Error("the write went through a link")
		}
		r.Files = nil
		if plan := compare(t, r); len(plan.Changes) > 0 {
			t.Errorf("leftovers behind a link: %v", kinds(plan))
		}
		expectDisk(t, outside, untouched)
	}
}

func TestAFailedRenameTakesBackTheOthers(t *testing.T) {
	dir := written(t, before)
	plan := compare(t, request(t, dir, after))
	must(t, os.MkdirAll(filepath.Join(dir, "tests/c/new.sql/in the way"), 0o777))
	untouched := snapshot(t, dir)
	if err := plan.Write(false); err == nil || !strings.HasPrefix(err.Error(), "tests/c/new.sql: cannot write it") {
		t.Errorf("got %v", err)
	}
	expectDisk(t, dir, untouched)
}

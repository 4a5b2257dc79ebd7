package breaking

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/proving/scenario"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// Fixture is one scenario's source at its last run, rebuilt under both contracts.
type Fixture struct {
	Name          string
	Before, After *reference.Rebuild
}

// scenarioFile is a scenario that has been read no further than its references.
type scenarioFile struct {
	path     string
	data     []byte
	rowFiles []string
}

// tryFixtures takes the base's scenarios, whose rows have the form that is
// accepted today, and those that the change adds.
func (r *Report) tryFixtures(base fs.FS) error {
	if len(r.Contracts) == 0 {
		return nil
	}
	inBase, err := findScenarios(base, r.Base)
	if err != nil {
		return unreadable(r.Against, shallowHint, "%v", err)
	}
	current, err := findScenarios(os.DirFS(r.Current.Dir), r.Current)
	if err != nil {
		return err
	}
	// Data files are read from the disk, where a commit's are not.
	scratch, err := os.MkdirTemp("", "tidemark-base-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	for _, c := range r.Contracts {
		if c.Old == nil || c.New == nil {
			continue
		}
		for _, file := range inBase[c.Name] {
			if err := copyFiles(scratch, base, file.rowFiles); err != nil {
				return err
			}
			if fixture := c.try(scratch, file, c.Old); fixture != nil {
				c.warnOfQuarantine(fixture)
			}
		}
		for _, file := range current[c.Name] {
			if !slices.ContainsFunc(inBase[c.Name], func(old scenarioFile) bool { return old.path == file.path }) {
				c.try(r.Current.Dir, file, c.New)
			}
		}
	}
	return nil
}

// findScenarios returns a project's scenarios by their contract. A file that
// names none is for verify to report.
func findScenarios(files fs.FS, p *project.Project) (map[string][]scenarioFile, error) {
	found, folder := map[string][]scenarioFile{}, path.Join(p.Settings.FixturesDir, "scenarios")
	err := fs.WalkDir(files, folder, func(name string, entry fs.DirEntry, err error) error {
		if name == folder && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !slices.Contains([]string{".yml", ".yaml"}, strings.ToLower(path.Ext(name))) {
			return err
		}
		data, err := yamldoc.ReadFS(files, name)
		if root, _ := yamldoc.Parse(name, data); root.Get("contract") != nil {
			file := scenarioFile{path: name, data: data}
			rowFiles := yamldoc.OneOrMany(root.Get("rows_from"))
			if inputs := root.Get("inputs"); inputs != nil {
				for _, input := range inputs.Entries {
					rowFiles = slices.Concat(rowFiles, yamldoc.OneOrMany(input.Value.Get("rows_from")))
				}
			}
			for _, rows := range rowFiles {
				file.rowFiles = append(file.rowFiles, path.Join(path.Dir(name), strings.ReplaceAll(rows.Text, `\`, "/")))
			}
			found[root.Get("contract").Text] = append(found[root.Get("contract").Text], file)
		}
		return err
	})
	return found, err
}

// copyFiles passes over what it cannot read, which the scenario then reports.
func copyFiles(dir string, files fs.FS, names []string) error {
	for _, name := range names {
		data, err := fs.ReadFile(files, name)
		if err != nil || !filepath.IsLocal(name) {
			continue
		}
		copied := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(copied), 0o700), os.WriteFile(copied, data, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// try adds a scenario, read as the version that it was written for, to the fixtures.
func (r *ContractReport) try(dir string, file scenarioFile, writtenFor *contract.Contract) *Fixture {
	s, problems := scenario.Parse(dir, file.path, file.data, []*contract.Contract{writtenFor})
	if s == nil {
		r.warn(r.New.At("name"), fixtureUnread, "correct the scenario; tidemark verify lists all that is wrong with it",
			"the change was not tried on %s: %s", file.path, problems[0].Message)
		return nil
	}
	now := s.Runs[len(s.Runs)-1].At
	rebuild := func(c *contract.Contract) *reference.Rebuild {
		rules := reference.New(c).WithLookups(s.LookupsAt(c, now))
		return rules.Rebuild(s.Source(c, rules).At(now), now.Add(-c.Time.Safety))
	}
	r.Fixtures = append(r.Fixtures, Fixture{s.Name, rebuild(r.Old), rebuild(r.New)})
	return &r.Fixtures[len(r.Fixtures)-1]
}

func (r *ContractReport) warnOfQuarantine(f *Fixture) {
	rejected, reasons := 0, map[string]bool{}
	for _, row := range f.Before.Accepted {
		judged := f.After.Judge(row.Raw)
		if judged.Excluded || len(judged.Reasons) == 0 {
			continue
		}
		rejected++
		for _, reason := range judged.Reasons {
			reasons[reason] = true
		}
	}
	if rejected == 0 {
		return
	}
	sorted := slices.Sorted(maps.Keys(reasons))
	_, field, _ := strings.Cut(sorted[0], ":")
	r.warn(r.New.At("fields."+field), fixturesQuarantine, "use since or renamed_from, unless these rows are to leave the models",
		"%d of the %d accepted rows of the fixture %s would be quarantined (%s)", rejected, len(f.Before.Accepted), f.Name, strings.Join(sorted, ", "))
}

func (r *ContractReport) warn(pos diag.Pos, id, hint, format string, args ...any) {
	r.Warnings = append(r.Warnings, diag.Diagnostic{Pos: pos, Severity: diag.Warning, Rule: id, Message: r.Name + ": " + fmt.Sprintf(format, args...), Hint: hint})
}

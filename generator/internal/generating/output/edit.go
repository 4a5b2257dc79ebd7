package output

import (
	"maps"
	"os"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
)

// Edit plans changes to files that get no header. The new files come first and the
// removals last, so that a kill leaves no file without the macros that it calls.
func Edit(dir string, create, rewrite map[string]string, remove []string) (*Plan, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	c := comparison{root: root, plan: &Plan{dir: dir}, folders: map[string]error{}}
	add := func(file, content string, kind Kind) {
		onDisk, err := c.read(file)
		if c.note(file, err); kind == Missing && onDisk != "" {
			c.problems = append(c.problems, diag.Errorf(diag.Pos{File: file}, string(Foreign), "this file stands where a new one belongs").WithHint("move it away"))
		}
		c.plan.Changes = append(c.plan.Changes, Change{Path: file, Kind: kind, Old: onDisk, New: content, onDisk: onDisk})
	}
	for _, file := range slices.Sorted(maps.Keys(create)) {
		add(file, create[file], Missing)
	}
	for _, file := range slices.Sorted(maps.Keys(rewrite)) {
		add(file, rewrite[file], Changed)
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(remove))) {
		add(file, "", Leftover)
	}
	return c.plan, c.problems.Sorted().Err()
}

//go:build cgo

package upgrade

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// usedBy returns each key in a release's contracts, as a.b, and with its value, as a.b=value.
func usedBy(t *testing.T, r release) map[string]bool {
	t.Helper()
	used := map[string]bool{}
	var collect func(path string, value any)
	collect = func(path string, value any) {
		used[path] = true
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				collect(path, item)
			}
		case map[string]any:
			for key, item := range value {
				collect(strings.TrimPrefix(path+"."+key, "."), item)
			}
		default:
			used[fmt.Sprint(path, "=", value)] = true
		}
	}
	for _, c := range Contracts(t) {
		if !slices.Contains(r.contracts(), c.Name) {
			continue
		}
		var document any
		if err := yaml.Unmarshal(must(fs.ReadFile(projectFS(t), c.File))(t), &document); err != nil {
			t.Fatal(err)
		}
		collect("", document)
	}
	return used
}

// Format 2's list has the keys of its JSON schema, and the values that choose a mechanism.
func TestTheContractsUseEveryKeyOfTheRelease(t *testing.T) {
	fromEachRelease(t, func(t *testing.T, r release) {
		used := usedBy(t, r)
		for key := range strings.FieldsSeq(string(must(testdata.ReadFile("testdata/" + r.String() + "_keys.txt"))(t))) {
			if !used[key] {
				t.Errorf("no contract uses %s", key)
			}
		}
	})
}

package generate

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flosch/pongo2/v6"

	"github.com/tidemark-dev/tidemark/templates"
)

var dispatchCall = regexp.MustCompile(`adapter\.dispatch\('(\w+)'\)(\([\w, ]*\))`)

// withoutDefaults lists the macros, with their parameters, that each dialect must define.
func withoutDefaults(dialect string) (signatures []string) {
	for _, found := range dispatchCall.FindAllStringSubmatch(dialect, -1) {
		if name := found[1]; !strings.Contains(dialect, "macro default__"+name+"(") {
			signatures = append(signatures, name+found[2])
		}
	}
	return signatures
}

func addMacros(files map[string]string, folder string, warehouses []string) error {
	shared, err := fs.Glob(templates.FS, "macros/*.sql")
	if err != nil {
		return err
	}
	declared, err := templates.FS.ReadFile("macros/dialect.sql")
	if err != nil {
		return err
	}
	context := pongo2.Context{
		"undefined":  withoutDefaults(string(declared)),
		"warehouses": jinjaList(warehouses), "strategies": strategies(warehouses), "databricks": slices.Contains(warehouses, "databricks"),
	}
	for _, name := range shared {
		if files[path.Join(folder, "tidemark_"+path.Base(name))], err = render(name, context); err != nil {
			return err
		}
	}
	for _, warehouse := range warehouses {
		dialect := strings.Replace(warehouse, "databricks", "spark", 1)
		text, err := templates.FS.ReadFile("macros/dialects/" + dialect + ".sql")
		if err != nil {
			return err
		}
		files[path.Join(folder, "dialects", "tidemark_"+dialect+".sql")] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return nil
}

package realdbt

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// The project's hooks come before a model's own, so they can stand for a crash
// on either side of its write. The environment names the models, not a var,
// because `dbt retry` repeats the vars.
const (
	skipVariable      = "REALDBT_SKIP"
	failHooksVariable = "REALDBT_FAIL_HOOKS"
	plantedFailure    = "planted failure"

	projectFile = `name: tidemark
profile: tidemark
models:
  +pre-hook: "{{ realdbt_crash('` + skipVariable + `') }}"
  +post-hook: "{{ realdbt_crash('` + failHooksVariable + `') }}"
`
	crashMacro = `{% macro realdbt_crash(variable) %}
    {% if execute and model.name in env_var(variable, '').split(',') %}
        {{ exceptions.raise_compiler_error('` + plantedFailure + `') }}
    {% endif %}
{% endmacro %}
`
)

// A model calls ref('x') or source('a', 'b'). A contract's macro says ref='x' or source=['a', 'b'].
var (
	refCall    = regexp.MustCompile(`\bref[(=]\s*['"](\w+)['"]\s*[),]`)
	sourceCall = regexp.MustCompile(`\bsource(?:\(|=\[)\s*['"]([^'"]+)['"]\s*,\s*['"]([^'"]+)['"]\s*[)\]]`)
)

// projectFiles makes a whole dbt project of the files. Sources move to schemas
// of this target's own, and inputs that nothing declares get a declaration.
func projectFiles(files map[string]string, modelSettings, schema string, output map[string]any) (map[string]string, error) {
	project := map[string]string{}
	declared := map[[2]string]bool{}
	for name, content := range files {
		folder, _, _ := strings.Cut(name, "/")
		if !slices.Contains([]string{"models", "macros", "tests"}, folder) {
			continue
		}
		project[name] = content
		declared[[2]string{"", strings.TrimSuffix(path.Base(name), ".sql")}] = true
		if path.Ext(name) == ".yml" {
			moved, err := moveSources(content, schema, declared)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			project[name] = moved
		}
	}
	maps.Copy(project, declareInputs(project, schema, declared))
	profiles, err := yamldoc.Write(map[string]any{
		"tidemark": map[string]any{"target": "test", "outputs": map[string]any{"test": output}},
	})
	project["profiles.yml"] = profiles
	project["dbt_project.yml"] = projectFile
	if modelSettings != "" {
		project["dbt_project.yml"] += "  tidemark: {" + modelSettings + "}\n"
	}
	project["macros/realdbt_crash.sql"] = crashMacro
	return project, err
}

// moveSources changes only the schema and database of each source, and notes
// its tables in declared.
func moveSources(properties, schema string, declared map[[2]string]bool) (string, error) {
	var document map[string]any
	if err := yaml.Unmarshal([]byte(properties), &document); err != nil {
		return "", err
	}
	sources, ok := document["sources"].([]any)
	if !ok {
		return properties, nil
	}
	for _, item := range sources {
		source, _ := item.(map[string]any)
		name, ok := source["name"].(string)
		if !ok {
			return "", fmt.Errorf("a source has no name: %v", item)
		}
		source["schema"] = sourceSchema(schema, name)
		delete(source, "database")
		tables, _ := source["tables"].([]any)
		for _, item := range tables {
			table, _ := item.(map[string]any)
			declared[[2]string{name, fmt.Sprint(table["name"])}] = true
		}
	}
	return yamldoc.Write(document)
}

func sourceSchema(schema, source string) string { return schema + "_" + strings.ToLower(source) }

// declareInputs stands an empty seed in for each unknown ref, since `dbt run`
// leaves a seed's table alone, and declares each unknown source.
func declareInputs(files map[string]string, schema string, declared map[[2]string]bool) map[string]string {
	added := map[string]string{}
	for name, content := range files {
		if path.Ext(name) != ".sql" || strings.HasPrefix(name, "macros/") && path.Base(path.Dir(name)) != "contracts" {
			continue
		}
		for _, call := range refCall.FindAllStringSubmatch(content, -1) {
			if !declared[[2]string{"", call[1]}] {
				added["seeds/"+call[1]+".csv"] = "placeholder\n"
			}
		}
		for _, call := range sourceCall.FindAllStringSubmatch(content, -1) {
			if source, table := call[1], call[2]; !declared[[2]string{source, table}] {
				added["models/realdbt_"+source+"_"+table+".yml"] = fmt.Sprintf(
					"sources: [{name: %q, schema: %q, tables: [{name: %q}]}]\n", source, sourceSchema(schema, source), table)
			}
		}
	}
	return added
}

// WriteFiles makes dir hold exactly the files, given by slash-separated paths.
func WriteFiles(dir string, files map[string]string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for name, content := range files {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o750); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

package draft

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// entry is a source, table, model or column in dbt's properties files. These
// are dbt's to judge, so they are read as leniently as it reads them.
type entry struct {
	Name          string
	Description   string
	LoadedAtField string `yaml:"loaded_at_field"`
	Config        struct {
		LoadedAtField string `yaml:"loaded_at_field"`
	}
	DataType        string `yaml:"data_type"`
	Tests           []yaml.Node
	DataTests       []yaml.Node `yaml:"data_tests"`
	Tables, Columns []entry
}

type properties struct{ Sources, Models, Seeds, Snapshots []entry }

var bareColumn = regexp.MustCompile(`^\w+$`)

// FromProject returns what the project's own files say of the chosen source or
// model: nil if they do not mention it.
func FromProject(p *project.Project, choices Choices) *Table {
	var table *Table
	files := os.DirFS(p.Dir)
	paths := p.Paths
	for _, root := range slices.Concat(paths.Models, paths.Seeds, paths.Snapshots, paths.Analyses, paths.Macros, paths.Tests, paths.Functions, []string{paths.Packages}) {
		// A file that cannot be read is dbt's to report.
		_ = fs.WalkDir(files, root, func(file string, _ fs.DirEntry, _ error) error {
			if extension := path.Ext(file); extension != ".yml" && extension != ".yaml" || slices.Contains(p.Generated, file) {
				return nil
			}
			data, _ := fs.ReadFile(files, file)
			if found := describedIn(data, choices); found != nil {
				table, found.Origin = found, diag.Pos{File: file}
				return fs.SkipAll
			}
			return nil
		})
		if table != nil {
			break
		}
	}
	return table
}

func describedIn(data []byte, choices Choices) *Table {
	var all properties
	if err := yamldoc.Unmarshal(data, &all); err != nil {
		if _, partial := errors.AsType[*yaml.TypeError](err); !partial {
			return nil
		}
	}
	for _, model := range slices.Concat(all.Models, all.Seeds, all.Snapshots) {
		if choices.Ref != "" && model.Name == choices.Ref {
			return model.table(entry{})
		}
	}
	for _, source := range all.Sources {
		for _, table := range source.Tables {
			if choices.Ref == "" && source.Name == choices.Source && table.Name == choices.Table {
				return table.table(source)
			}
		}
	}
	return nil
}

func (e entry) table(source entry) *Table {
	table := &Table{Name: e.Name, Description: prose(e.Description)}
	if arrival := cmp.Or(e.Config.LoadedAtField, e.LoadedAtField, source.Config.LoadedAtField, source.LoadedAtField); bareColumn.MatchString(arrival) {
		table.Arrival = arrival
	}
	for _, column := range e.Columns {
		// BigQuery's struct members are listed under dotted names, after the struct.
		if !slices.ContainsFunc(e.Columns, func(other entry) bool { return strings.HasPrefix(other.Name, column.Name+".") }) {
			table.Columns = append(table.Columns, column.column())
		}
	}
	return table
}

// prose drops a description that is Jinja, which a contract would show as text.
func prose(description string) string {
	if strings.Contains(description, "{{") {
		return ""
	}
	return strings.TrimSpace(description)
}

var zonelessType = regexp.MustCompile(`(?i)^(datetime|timestamp_ntz|timestamp without)`)

func (e entry) column() *Column {
	c := &Column{Name: FieldName(e.Name), Path: strings.Split(e.Name, "."), Type: TypeOfSQL(e.DataType), Description: prose(e.Description)}
	if strings.EqualFold(c.Name, e.Name) {
		c.Path = []string{c.Name}
	}
	c.Local = zonelessType.MatchString(e.DataType)
	if c.typeIsDeclared = c.Type != ""; !c.typeIsDeclared {
		c.Type, c.typeIsUnknown = typeOfName(c.Name), true
		c.Doubt = "it has no data_type that tidemark knows, so the type comes from its name"
	}
	for _, test := range slices.Concat(e.Tests, e.DataTests) {
		c.applyTest(&test)
	}
	return c
}

func typeOfName(name string) contract.Type {
	switch {
	case strings.HasSuffix(name, "date"):
		return contract.Date
	case timeName.MatchString(name), strength(arrivalNames, name) > 0:
		return contract.Timestamp
	case amountName.MatchString(name) && !codeName.MatchString(name):
		return contract.Decimal
	case strings.HasPrefix(name, "is_"), strings.HasPrefix(name, "has_"):
		return contract.Boolean
	}
	return contract.String
}

type testArguments struct {
	Values    []yaml.Node
	Where     string
	Arguments struct{ Values []yaml.Node }
	Config    struct{ Where string }
}

func (c *Column) applyTest(test *yaml.Node) {
	name, arguments := test.Value, testArguments{}
	if test.Kind == yaml.MappingNode && len(test.Content) > 0 {
		name = test.Content[0].Value
		_ = test.Content[1].Decode(&arguments) // what does not decode is not carried over
	}
	if arguments.Where != "" || arguments.Config.Where != "" {
		return // it holds for some rows only
	}
	switch name {
	case "unique":
		c.DeclaredUnique = true
	case "not_null":
		c.Required = true
	case "accepted_values":
		for _, value := range slices.Concat(arguments.Values, arguments.Arguments.Values) {
			if _, err := contract.ParseValue(c.Type, value.Value); err != nil || strings.Contains(value.Value, "{{") {
				c.Values = nil
				return
			}
			c.Values = append(c.Values, value.Value)
		}
	}
}

// Combine returns the table to draft from: a sample's columns, with what the
// project says of them. Either may be nil, and so may both.
func Combine(sample, declared *Table, choices Choices) *Table {
	if declared == nil {
		declared = &Table{}
	}
	table := sample
	switch {
	case table != nil:
	case len(declared.Columns) > 0 && choices.Payload == "":
		table = declared
	case choices.Source != "" || choices.Ref != "":
		// A made-up column of a real table would pass every check and then fail in dbt.
		table = &Table{Origin: declared.Origin, Placeholder: true, Payload: choices.Payload}
	default:
		table = template()
		table.Payload = choices.Payload
		for _, column := range table.Columns {
			column.InPayload = choices.Payload != "" && column.Name != templateArrival
		}
		if choices.Arrival != "" {
			table.Columns = table.Columns[:len(table.Columns)-1]
		}
	}
	if table != declared {
		table.Description, table.Arrival = declared.Description, declared.Arrival
		table.describe(declared)
	}
	// The project says that this column exists, even where it does not list it.
	if name := table.Arrival; name != "" && !slices.ContainsFunc(table.Columns, func(c *Column) bool { return c.isTop() && sameName(c.Path[0], name) }) {
		table.Columns = append(table.Columns, &Column{Name: FieldName(name), Path: []string{name}, Type: contract.Timestamp, bookkeeping: sample != nil})
	}
	return table
}

// describe adds what the project declares of a sample's columns.
func (t *Table) describe(declared *Table) {
	for _, column := range t.Columns {
		known := Find(declared.Columns, column.Name)
		if known == nil || column.InPayload || t.Placeholder {
			continue
		}
		column.Description, column.Required, column.DeclaredUnique = known.Description, known.Required, known.DeclaredUnique
		switch {
		case known.Doubt != "":
		case known.Type == contract.String && column.Type != contract.String && !codeName.MatchString(column.Name):
			column.AsText = true
		case column.Epoch == "":
			column.Type, column.Local, column.AsText, column.Doubt = known.Type, known.Local, false, ""
			column.typeIsDeclared, column.typeIsUnknown = true, false
		}
		if known.Type == column.Type {
			column.Values = known.Values
		}
	}
}

// Undeclared warns of a chosen source or model that the project does not have,
// in case it is a typing slip.
func Undeclared(p *project.Project, choices Choices) diag.List {
	warning := diag.Diagnostic{Severity: diag.Warning, Rule: "unknown-name"}
	chosen, known := choices.Ref, slices.Sorted(maps.Keys(p.Own))
	if chosen != "" {
		warning.Message = "the project has no model or seed " + diag.Quote(chosen) + " of its own"
	} else {
		chosen, known = choices.Source+"."+choices.Table, nil
		for table := range p.Declared {
			known = append(known, table.Source+"."+table.Table)
		}
		slices.Sort(known)
		warning.Message = "the project does not declare the source " + diag.Quote(chosen) + ", so `tidemark generate` will"
	}
	if slices.Contains(known, chosen) || p.Own[strings.ToLower(choices.Ref)] != "" {
		return nil
	}
	warning.Hint = diag.Suggest(chosen, known)
	return diag.List{warning}
}

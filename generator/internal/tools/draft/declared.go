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

type properties struct{ Sources, Models, Seeds []entry }

var bareColumn = regexp.MustCompile(`^\w+$`)

// FromProject returns what the project's own files say of the chosen source or
// model: nil if they do not mention it.
func FromProject(p *project.Project, choices Choices) *Table {
	var table *Table
	files := os.DirFS(p.Dir)
	for _, root := range slices.Concat(p.Paths.Models, p.Paths.Seeds) {
		// Loading the project has reported any file that cannot be read.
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
	}
	return table
}

func describedIn(data []byte, choices Choices) *Table {
	var all properties
	if err := yaml.Unmarshal(data, &all); err != nil {
		if _, partial := errors.AsType[*yaml.TypeError](err); !partial {
			return nil
		}
	}
	for _, model := range slices.Concat(all.Models, all.Seeds) {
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
	if c.Type == "" {
		c.Type, c.Doubt = typeOfName(c.Name), "it has no data_type that tidemark knows, so the type comes from its name"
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
func Combine(sample, declared *Table, payload string) *Table {
	if declared == nil {
		declared = &Table{}
	}
	table := sample
	if table == nil && len(declared.Columns) > 0 && payload == "" {
		return declared
	}
	if table == nil {
		table = placeholder()
		table.Payload = payload
		for _, column := range table.Columns {
			column.InPayload = payload != ""
		}
	}
	table.Description, table.Arrival = declared.Description, declared.Arrival
	for _, column := range table.Columns {
		known := Find(declared.Columns, column.Name)
		if known == nil || column.InPayload || table.Placeholder {
			continue
		}
		column.Description, column.Required, column.DeclaredUnique = known.Description, known.Required, known.DeclaredUnique
		switch {
		case known.Doubt != "":
		case known.Type == contract.String && column.Type != contract.String && !codeName.MatchString(column.Name):
			column.AsText = true
		case column.Epoch == "":
			column.Type, column.Local, column.AsText, column.Doubt = known.Type, known.Local, false, ""
		}
		if known.Type == column.Type {
			column.Values = known.Values
		}
	}
	return table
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

package odcs

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/draft"
)

const mostObjects = 1000

// Imported is what an ODCS document gave.
type Imported struct {
	Drafts []*draft.Result
	// Missing says, for each object that gave no draft, what it lacks.
	Missing diag.List
	// LeftOver lists what the drafts do not carry.
	LeftOver diag.List
}

// Import drafts a contract for each object in a document's schema, or for the
// one that only names.
func Import(file string, data []byte, p *project.Project, only string, choices draft.Choices) (*Imported, error) {
	d, err := parse(file, data)
	if err != nil {
		return nil, err
	}
	all := d.maps(get(d.root, "schema"))
	chosen := d.choose(all, only, choices)
	if d.Diags.HasErrors() {
		return nil, d.Diags.Sorted()
	}
	imported := &Imported{}
	names := map[string]bool{}
	for _, element := range chosen {
		i := &importer{document: d, Draft: draft.New(p.Defaults), element: element, choices: choices}
		result, err := i.run(p, len(all) == 1)
		if err == nil && names[result.Name] {
			err = diag.List{diag.Errorf(element.Pos, "name-clash", "another object has the name %s too", result.Name).
				WithHint("import this one alone, with --object and --name")}
		}
		if err != nil {
			imported.Missing = append(imported.Missing, diag.From(err)...)
			d.take(element)
			continue
		}
		names[result.Name] = true
		imported.Drafts = append(imported.Drafts, result)
	}
	if d.Diags.HasErrors() {
		return nil, d.Diags.Sorted()
	}
	if len(imported.Drafts) == 0 {
		return nil, imported.Missing
	}
	imported.LeftOver = d.leftOver()
	return imported, nil
}

func (d *document) choose(all []*node, only string, choices draft.Choices) []*node {
	var names []string
	for _, element := range all {
		d.Require(element, "name")
		names = append(names, d.String(element.Get("name")))
	}
	at := slices.Index(names, only)
	switch schema := cmp.Or(d.root.Key("schema"), d.root); {
	case len(all) == 0:
		d.Errorf(schema, "cannot-draft", "the contract has no objects under schema, so there are no fields to draft from").
			Hint = "describe the table under schema, or draft from its rows with `tidemark init --from FILE`"
	case only != "" && at < 0:
		d.Errorf(schema, "unknown-name", "the schema has no object %s", diag.Quote(only)).Hint = diag.Suggest(only, names)
	case only != "":
		return all[at : at+1]
	case len(all) > mostObjects:
		d.Errorf(schema, "limit", "the schema has more objects than the limit of %d", mostObjects).Hint = "choose one with --object"
	case len(all) > 1 && (choices.Name != "" || choices.Event != "" || choices.Key != nil):
		d.Errorf(schema, "usage", "--name, --key and --event need one object, and the schema has %d", len(all)).
			Hint = "choose one with --object; " + diag.Suggest("", names)
	default:
		return all
	}
	return nil
}

// importer drafts one object of the schema.
type importer struct {
	*document
	*draft.Draft
	element *node
	choices draft.Choices
	// exported is true for an object that tidemark wrote, and that lacks nothing.
	exported bool
	fields   []*field
}

func (i *importer) run(p *project.Project, alone bool) (*draft.Result, error) {
	i.Root = i.own(i.element)
	i.exported = i.Root != nil
	i.identity(alone)
	i.owners()
	i.source()
	i.readProperties(i.element, nil, true)
	if err := i.roles(); err != nil {
		return nil, err
	}
	var fields []*node
	for _, f := range i.fields {
		fields = append(fields, i.finishField(f))
	}
	i.Set("fields", draft.List(fields...))
	if i.exported {
		i.Root = cancelDefaults(i.Root, i.Defaults)
	} else {
		i.Header = "# Drafted from ODCS. Check each line marked GUESS, and then delete its comment.\n\n"
		i.AvoidClashes(p)
	}
	return i.Finish(p.Settings.ContractsDir, i.element.Pos)
}

// cancelDefaults writes a null for each shared default that the contract does
// not set. An export holds all that the contract had, so nothing may be added.
func cancelDefaults(own, defaults *node) *node {
	if !own.Is(yamldoc.Map) || !defaults.Is(yamldoc.Map) {
		return own
	}
	for _, entry := range defaults.Entries {
		value := cmp.Or(own.Get(entry.Key.Text), &node{Kind: yamldoc.Null, Text: "null"})
		own = draft.With(own, cancelDefaults(value, entry.Value), entry.Key.Text)
	}
	return own
}

func (i *importer) identity(alone bool) {
	name, title, id := i.take(get(i.element, "name")), get(i.root, "name"), get(i.root, "id")
	if i.exported && alone && title != nil && id != nil {
		// An export has its name in three places; an edit to either of two counts.
		if i.take(id).Text == name.Text {
			name = title
		}
		i.take(title)
		i.take(get(i.root, "status"))
	}
	switch {
	case i.choices.Name != "":
		name = draft.Text(i.choices.Name)
	case !draft.IsContractName(name.Text):
		name = draft.Text(draft.ContractName(name.Text, "events"))
	}
	i.Set("name", name)
	i.take(get(i.element, "logicalType"))
	i.take(get(i.element, "physicalType"))

	version := get(i.root, "version")
	major, rest, _ := strings.Cut(strings.TrimPrefix(i.text(version), "v"), ".")
	if n, err := strconv.ParseInt(major, 10, 32); err != nil || n < 1 {
		i.Set("version", i.Guess(draft.Word("1"), "a version is a whole number from 1, and the ODCS one is "+diag.Quote(i.String(version))))
	} else {
		if i.Set("version", draft.Word(strconv.FormatInt(n, 10))); strings.Trim(rest, "0.") != "" {
			i.refuse(version, "only the major version is kept")
		}
	}
	if i.Set("description", i.take(get(i.element, "description"))); get(i.element, "description") == nil {
		i.Set("description", i.take(get(i.root, "description", "purpose")))
	}
	i.Set("tags", i.tags())
	i.Set("grain.description", i.take(get(i.element, "dataGranularityDescription")))
}

func (i *importer) tags() *node {
	var tags []*node
	seen := map[string]bool{}
	for _, tag := range slices.Concat(i.List(get(i.root, "tags")), i.List(get(i.element, "tags"))) {
		if text := i.text(tag); !draft.CanName(text) {
			i.refuse(tag, "a tag cannot hold quotes, backslashes or braces")
		} else if !seen[text] {
			tags, seen[text] = append(tags, tag), true
		}
	}
	return draft.List(tags...)
}

func (i *importer) owners() {
	team := get(i.root, "team")
	members := team
	if team.Is(yamldoc.Map) {
		members = get(team, "members")
	}
	for _, member := range i.maps(members) {
		role := strings.ToLower(i.String(get(member, "role")))
		if (role == "producer" || role == "consumer") && get(member, "dateOut") == nil && i.Root.Get("owners", role) == nil {
			i.take(get(member, "role"))
			i.Set("owners."+role, i.first(member, "username", "name"))
		}
	}
	if i.Root.Get("owners", "producer") == nil {
		i.Set("owners.producer", i.Guess(i.first(team, "name"), "the ODCS team, taken to be the one that sends the rows"))
	}
}

func (i *importer) source() {
	table := cmp.Or(i.first(i.element, "physicalName"), get(i.element, "name"))
	if !dbtName.MatchString(table.Text) {
		table = i.Guess(draft.Text(draft.ContractName(table.Text, "events")), "the table that holds "+diag.Quote(table.Text))
	}
	if i.Root.Get("source", "ref") != nil {
		if get(i.element, "physicalName") != nil {
			i.Set("source.ref", table)
		}
		return
	}
	i.Set("source.table", table)
	servers := i.maps(get(i.root, "servers"))
	at := max(0, slices.IndexFunc(servers, func(server *node) bool {
		return strings.HasPrefix(strings.ToLower(i.String(get(server, "environment"))), "prod")
	}))
	if len(servers) == 0 || get(servers[at], "server") == nil {
		if !i.Has("source.name") {
			i.Set("source.name", i.Guess(draft.Text("raw"), "the dbt source, which is also its schema unless you add one"))
		}
		return
	}
	server := servers[at]
	name, schema := i.first(server, "server"), i.first(server, "schema", "dataset")
	if !dbtName.MatchString(name.Text) {
		name = draft.Text(draft.ContractName(name.Text, "raw"))
	}
	if i.exported {
		i.first(server, "type")
	} else {
		name = i.Guess(name, "the dbt source, named after the ODCS server")
	}
	i.Set("source.name", name)
	if schema != nil && schema.Text != name.Text {
		i.Set("source.schema", schema)
	}
	i.Set("source.database", i.first(server, "database", "project", "catalog"))
}

// roles settles the key, the clocks and grain.unique, or says what is missing.
func (i *importer) roles() error {
	name := diag.Quote(i.String(get(i.element, "name")))
	if len(i.fields) == 0 {
		return diag.List{diag.Errorf(i.element.Pos, "cannot-draft", "%s has no properties, so there are no fields to draft from", name).
			WithHint("list them, or draft from its rows with `tidemark init --from FILE`")}
	}
	i.clocks()
	var missing diag.List
	for _, role := range []struct {
		settle      func() error
		lacks, hint string
	}{
		{i.key, "no primaryKey to tell copies of a row by", "mark one, or name its fields with --key"},
		{i.event, "no date or timestamp property to give a row its day", "add one, or name it with --event"},
	} {
		if err := role.settle(); errors.Is(err, errNone) {
			missing = append(missing, diag.Errorf(i.element.Pos, "cannot-draft", "%s has %s", name, role.lacks).WithHint(role.hint))
		} else {
			missing = append(missing, diag.From(err)...)
		}
	}
	i.unique()
	return missing.Err()
}

package generate

import (
	"fmt"
	"path"

	"github.com/flosch/pongo2/v6"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
)

// writer renders the files of one contract. After an error it does no more.
type writer struct {
	plan       *plan
	settings   project.Settings
	files      map[string]string
	documented []documentedRelation
	err        error
}

func (w *writer) writeAll(declaresSource bool) error {
	p := w.plan
	for _, role := range contract.Roles {
		if role == contract.Published && !p.needsPublished() {
			continue
		}
		description, columns := p.documentRole(role)
		w.writeModel(p.Relations[role], "models/"+string(role)+".sql", pongo2.Context{"ledger": ledger{p}}, description, columns)
	}
	for _, m := range p.models() {
		context := pongo2.Context{"m": m}
		if m.HasPartials() {
			partials := contract.Relation{Name: m.Partials(), Folder: m.Folder, Config: m.partialsConfig()}
			w.writeModel(partials, "models/partials.sql", context, yamlText("The totals of "+m.Name+" by arrival date. Internal."), nil)
		}
		description, columns := m.document()
		w.writeModel(m.Relation, m.template(), context, description, columns)
	}
	for _, t := range p.tests() {
		file := path.Join(w.settings.TestsDir, p.Name, t.name+".sql")
		w.write(file, "tests/"+t.template+".sql", pongo2.Context{"test": t}.Update(t.context))
	}

	yamlFile := func(kind string) string { return path.Join(w.folder(), "_"+p.Name+"__"+kind+".yml") }
	w.write(yamlFile("models"), "models/properties.yml", pongo2.Context{"relations": w.documented})
	if declaresSource {
		w.write(yamlFile("sources"), "models/sources.yml", pongo2.Context{"source": p.documentSource()})
	}
	return w.err
}

func (w *writer) folder() string { return path.Join(w.settings.ModelsDir, w.plan.Name) }

func (w *writer) writeModel(relation contract.Relation, template string, context pongo2.Context, description string, columns []documentedColumn) {
	folder := relation.Folder
	if folder == "" {
		folder = w.folder()
	}
	w.write(path.Join(folder, relation.Name+".sql"), template, context)

	config, err := w.plan.configOf(relation.Config)
	w.fail(relation.Name, err)
	w.documented = append(w.documented, documentedRelation{
		Name: yamlScalar(relation.Name), Description: description, Config: config, Columns: columns,
	})
}

func (w *writer) write(file, template string, context pongo2.Context) {
	if w.err != nil {
		return
	}
	shared := pongo2.Context{"c": w.plan, "strategies": strategies(w.plan.warehouses)}
	text, err := render(template, shared.Update(context))
	if path.Ext(file) == ".sql" {
		text = reflow(text)
	}
	w.files[file] = text
	w.fail(file, err)
}

func (w *writer) fail(name string, err error) {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("generating %s: %w", name, err)
	}
}

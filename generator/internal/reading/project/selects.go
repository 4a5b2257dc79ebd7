package project

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/sqltext"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/warehouse"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// readSelects gives each kind: sql model its inputs and the text of its file.
// allRead says whether every contract could be read, and so whether a name can be unknown.
func (p *Project) readSelects(fsys fs.FS, allRead bool) (problems diag.List) {
	for _, c := range p.Contracts {
		for _, m := range c.ModelsOfKind(contract.SQL) {
			if allRead {
				problems = append(problems, p.resolveInputs(c, m)...)
			}
			problems = append(problems, p.readSelect(fsys, c, m)...)
		}
	}
	return problems
}

func (p *Project) resolveInputs(c *contract.Contract, m *contract.Model) (problems diag.List) {
	var names []string
	for _, known := range p.Contracts {
		names = append(names, known.Name)
	}
	for i, input := range m.Inputs {
		pos, at := c.At("models."+m.Name+".inputs."+input.Name), slices.Index(names, input.Name)
		if at < 0 {
			problems = append(problems, diag.Errorf(pos, "unknown-name", "there is no contract %s in %s",
				diag.Quote(input.Name), p.Settings.ContractsDir).WithHint(diag.Suggest(input.Name, names)))
			continue
		}
		read := p.Contracts[at]
		m.Inputs[i].Contract = read
		if read.Time.Zone.String() != c.Time.Zone.String() {
			problems = append(problems, diag.Errorf(pos, "conflict", "%s cuts its days in %s, and %s in %s",
				read.Name, read.Time.Zone, c.Name, c.Time.Zone).WithHint("a select needs one meaning of a day: give both contracts the same time.zone"))
		}
		if read.Source.Ref == m.Name || slices.ContainsFunc(read.Lookups, func(l *contract.Lookup) bool { return l.Ref == m.Name }) {
			problems = append(problems, diag.Errorf(pos, "conflict", "%s reads %s, so it cannot be its input too", read.Name, m.Name))
		}
	}
	return problems
}

func (p *Project) readSelect(fsys fs.FS, c *contract.Contract, m *contract.Model) diag.List {
	file, pos := c.SelectPath(m), c.At("models."+m.Name+".file")
	if !fs.ValidPath(file) {
		return diag.List{diag.Errorf(pos, "invalid-folder", "%s is outside the project", diag.Quote(m.File)).WithHint("put it beside the contract")}
	}
	if within(file, slices.Concat(p.Paths.Models, p.Paths.Macros, p.Paths.Tests)...) {
		return diag.List{diag.Errorf(pos, "invalid-folder", "dbt would take %s for one of its own files", file).
			WithHint("keep the select outside the folders of models, macros and tests")}
	}
	data, err := yamldoc.ReadFS(fsys, file)
	if errors.Is(err, fs.ErrNotExist) {
		return diag.List{diag.Errorf(pos, "unreadable", "there is no file %s", file).WithHint("write the select there; its path starts at the contract's folder")}
	} else if err != nil {
		return cannotRead(file, err)
	}
	text, problems := yamldoc.Decode(file, data)
	if problems.HasErrors() {
		return problems
	}
	tokens := slices.Collect(sqltext.Of(p.SelectDialect().Dialect).Tokens(text))
	s := selectFile{file, text, slices.DeleteFunc(tokens, func(token sqltext.Token) bool { return token.IsComment })}
	for len(s.tokens) > 0 && s.tokens[len(s.tokens)-1].Text == ";" {
		s.text, s.tokens = s.text[:s.tokens[len(s.tokens)-1].Offset], s.tokens[:len(s.tokens)-1]
	}
	if problems := s.checkStatement(); problems != nil {
		return problems
	}
	m.Select = strings.TrimSpace(s.text)
	for _, token := range s.tokens {
		m.SelectTokens = append(m.SelectTokens, token.Text)
	}
	return s.checkNames(c, m)
}

// SelectDialect returns the warehouse whose SQL the project's selects are taken to be:
// the first that it lists, after DuckDB.
func (p *Project) SelectDialect() warehouse.Warehouse {
	for _, name := range p.Settings.Warehouses {
		if name != warehouse.Embedded {
			return warehouse.Named(name)[0]
		}
	}
	return warehouse.Named(warehouse.Embedded)[0]
}

// selectFile is a user's select, without the semicolon that may end it.
type selectFile struct {
	file, text string
	tokens     []sqltext.Token
}

func (s selectFile) refuse(offset int, message, hint string) diag.List {
	before := s.text[:offset]
	pos := diag.Pos{File: s.file, Line: 1 + strings.Count(before, "\n"), Col: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])}
	return diag.List{diag.Errorf(pos, "invalid-select", "%s", message).WithHint(hint)}
}

// checkStatement makes sure that the text is one query, which can stand within parentheses.
func (s selectFile) checkStatement() diag.List {
	const plainSelect = "write a plain select, and read each input by its contract's name; tidemark adds the rest"
	if len(s.tokens) == 0 {
		return s.refuse(0, "the file has no select", plainSelect)
	}
	var open []sqltext.Token
	for _, token := range s.tokens {
		switch token.Text {
		case "{{", "{%", "{#":
			return s.refuse(token.Offset, "a select cannot use Jinja", plainSelect)
		case ";":
			return s.refuse(token.Offset, "the file has more than one statement", "keep one select, with a `with` for its steps")
		case "'", `"`, "`", "/*":
			return s.refuse(token.Offset, "this "+token.Text+" is never closed", "")
		case "(":
			open = append(open, token)
		case ")":
			if len(open) == 0 {
				return s.refuse(token.Offset, "this ) closes nothing", "")
			}
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		return s.refuse(open[len(open)-1].Offset, "this ( is never closed", "")
	}
	if first := s.tokens[0]; !slices.Contains([]string{"select", "with", "from", "("}, first.Name()) {
		return s.refuse(first.Offset, "the statement starts with "+diag.Quote(first.Text)+", and must be a select", plainSelect)
	}
	// The generated model leaves such comments for its own hooks to find.
	if at := strings.Index(s.text, "/* tidemark "); at >= 0 {
		return s.refuse(at, "a comment that starts with tidemark would pass for one of the model's own", "reword it")
	}
	return nil
}

func (s selectFile) mentions(name string) bool {
	return slices.ContainsFunc(s.tokens, func(token sqltext.Token) bool { return token.Name() == name })
}

// checkNames looks for the inputs and the day column, and settles the latter's name
// where the contract gives none.
func (s selectFile) checkNames(c *contract.Contract, m *contract.Model) (problems diag.List) {
	key := "models." + m.Name
	if _, named := c.Positions[key+".day"]; !named && !s.mentions(m.Day) && s.mentions("day") {
		m.Day = "day"
	}
	isInputColumn := func(input contract.Input) bool { return input.Contract == nil || input.Contract.Field(m.Day) != nil }
	if !s.mentions(m.Day) && !slices.ContainsFunc(m.Inputs, isInputColumn) {
		problems = s.refuse(s.tokens[0].Offset, fmt.Sprintf("the select returns no column %s, which must hold each row's day", m.Day),
			fmt.Sprintf("add `_day as %s`, or name another column with the key day of %s", m.Day, m.Name))
	}
	for _, input := range m.Inputs {
		if input.Contract != nil && !s.mentions(input.Name) {
			problems = append(problems, diag.Errorf(c.At(key+".inputs."+input.Name), "invalid-select", "%s does not read the input %s", s.file, input.Name).
				WithHint("write `from "+input.Name+"` there, or remove the input"))
		}
	}
	return problems
}

package pongo

import (
	"reflect"
	"strings"
	"testing"
)

type shape string

type table struct {
	Name    string
	Shape   shape
	Columns []string
	Round   *int
	Parent  *table
	IsView  bool
}

func (t table) Has(column string) bool { return strings.Contains(t.Name, column) }

const macros = `<# Shared by the tests. #>
<% macro listed(table) %>
<% for name in table.Columns %>
<< name >><< forloop|comma >>
<% endfor %>
<% endmacro %>
`

func load(model, macros string) (*Set, error) {
	return Load(map[string]string{"model.sql": model, "macros.sql": macros}, map[string]Input{"model.sql": {"table", reflect.TypeFor[table]()}})
}

func TestRender(t *testing.T) {
	const model = `{# dbt's own #}{% set a = {'<< table.Name >>': {<< table.Round >>}} %}
select
    <% if table.Round|given and table.Shape|string == "wide" %>
    << listed(table) >>
    <% endif %>
    <%- if not table.IsView %>, a ->> 'b' >> 1<% endif %>
from {{ this }}
`
	const want = `{# dbt's own #}{% set a = {'<a&b>': {0}} %}
select
    x,
    y
, a ->> 'b' >> 1
from {{ this }}
`
	set, err := load(model, macros)
	if err != nil {
		t.Fatal(err)
	}
	got, err := set.Render("model.sql", table{Name: "<a&b>", Shape: "wide", Columns: []string{"x", "y"}, Round: new(0)})
	if got != want || err != nil {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
	if _, err := set.Render("model.sql", &table{}); err == nil {
		t.Error("a type that was not checked was rendered")
	}
}

func TestAFaultInABranchThatNeverRunsIsFoundOnItsLine(t *testing.T) {
	for line, want := range map[string]string{
		"<< table.Naem >>":                                       "pongo.table has no Naem",
		"<< tabel.Name >>":                                       "no variable or macro is named tabel",
		"<< lsted(table) >>":                                     "no variable or macro is named lsted",
		"<< listed() >>":                                         "listed(table) is called with 0 arguments",
		"<< table.Name|lnegth >>":                                "Filter 'lnegth' does not exist.",
		"<< table.Name|comma >>":                                 "the filter comma takes",
		"<< table.Name|default:table.Naem >>":                    "has no Naem",
		"<< table.IsView >>":                                     "a bool cannot be printed",
		"<< table.Name table.Name >>":                            "expected >>",
		"<% if table.IsView or not table.Prent %><% endif %>":    "has no Prent",
		"<% if table.Has(table.Shape) %><% endif %>":             "Has takes [string], not [pongo.shape]",
		"<% if table.Round %><% endif %>":                        "false when it points to zero",
		`<% if table.Shape == "wide" %><% endif %>`:              "never equals",
		"<% for c in table.Colums %><% endfor %>":                "has no Colums",
		"<% for c in table.Name %><% endfor %>":                  "a string is no list",
		"<% for c in table.Columns %><% endfor %><< c >>":        "no variable or macro is named c",
		"<% with p=table.Parent %><< p.Naem >><% endwith %>":     "*pongo.table has no Naem",
		"<% if table.IsView %><% set a = 1 %><% endif %><< a >>": "no variable or macro is named a",
		"<% cycle table.Naem %>":                                 "the tag cycle cannot be checked",
	} {
		_, err := load("<# 1 #>\n<< listed(table) >>{{ two }}\n<% if 0 %>\n"+line+"\n<% endif %>\n", macros)
		if err == nil || !strings.HasPrefix(err.Error(), "model.sql:4: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q on line 4", line, err, want)
		}
	}
}

func TestMacrosAreChecked(t *testing.T) {
	for _, c := range []struct{ model, macros, want string }{
		{"<< listed(table) >><< listed(table.Name) >>", macros, "macros.sql:3: string has no Columns"},
		{"<< listed(table) >>", macros + macros, "macros.sql:8: there is another macro named listed"},
		{"", macros, "macros.sql:2: no template with an input leads here, so this cannot be checked"},
	} {
		if _, err := load(c.model, c.macros); err == nil || err.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestNilIsNotPrinted(t *testing.T) {
	set, err := load("<# 1 #>\n<< parent(table) >>", "<% macro parent(table) %>\n\n<< table.Parent.Name >>\n<% endmacro %>\n")
	if err != nil {
		t.Fatal(err)
	}
	const want = "model.sql:2: macros.sql:3: the value to print is nil"
	if _, err := set.Render("model.sql", table{}); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

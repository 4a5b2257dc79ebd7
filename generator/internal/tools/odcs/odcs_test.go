package odcs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/project"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/draft"
)

const small = `
name: orders
version: 2
description: Orders.
owners: {producer: shop}
source: {name: shop, table: orders}
grain: {key: id}
time: {event: at, arrival: loaded_at, zone: Asia/Tokyo}
fields:
  - {name: id, type: string}
  - {name: at, type: timestamp}
  - {name: kind, type: string, values: [sale, refund], pattern: "[a-z]+"}
  - {name: yen, type: integer, min: 0, unit: JPY}
`

const awkward = `
name: awkward
version: 1
description: "  a: \"b\" 'c' \\ {{ d }} # e\n\n\t- f\u2028</script> \U0001F600"
owners: {consumer: "no"}
tags: ["010", "a, b", "<<"]
source: {name: s, table: t, schema: "2026"}
grain: {key: id, unique: id, description: "null"}
time: {event: "on", arrival: "1e3", zone: UTC}
fields:
  - {name: id, type: string, column: ["a.b"], pattern: "^(?:a|b)$"}
  - {name: "on", type: date, column: "On Day", values: [2026-05-01], max: 2030-01-01}
  - {name: x, type: float, min: -1e-7, max: 1e21, values: [0.5]}
  - {name: b, type: boolean, values: [true], unit: "~"}
  - {name: j, type: json, stored_as: text, sensitive: true}
  - {name: e, type: string, column: ["e[0]"], fallback: "e[0]", missing_values: [010, NO, "null"]}
  - {name: d, type: decimal, max: 999999999999999999.999999999}
models: [{name: m, kind: current, config: {a: "1", b: 1, c: [], d: {}, e: null, "f": [[1], {g: "true"}], h: 0x1F}}]
`

func emptyProject() *project.Project {
	return &project.Project{Settings: project.Settings{ContractsDir: "contracts"}}
}

func tree(t testing.TB, text string) *node {
	t.Helper()
	n, problems := yamldoc.Parse("c.yml", []byte(text))
	if problems != nil {
		t.Fatal(problems)
	}
	return n
}

func load(t testing.TB, text string) *contract.Contract {
	t.Helper()
	c, problems := contract.Parse("c.yml", []byte(text), nil)
	if c == nil {
		t.Fatal(problems)
	}
	return c
}

func export(t testing.TB, text, version string) string {
	t.Helper()
	return Export(load(t, text), tree(t, text), version)
}

func importOne(t testing.TB, text string, p *project.Project) (*draft.Result, diag.List) {
	t.Helper()
	imported, err := Import("o.yaml", []byte(text), p, "", draft.Choices{})
	if err != nil || len(imported.Drafts) != 1 {
		t.Fatalf("%v\n%s", err, text)
	}
	return imported.Drafts[0], imported.LeftOver
}

func differences(want, got *contract.Contract) string {
	return cmp.Diff(want, got, cmpopts.IgnoreFields(contract.Contract{}, "File", "Positions"),
		cmp.Comparer(func(a, b *time.Location) bool { return (a == nil) == (b == nil) && a.String() == b.String() }))
}

// ourContracts returns the examples, and the loader's pair that uses every key.
func ourContracts(t testing.TB) map[string]string {
	t.Helper()
	all := map[string]string{"small": small, "awkward": awkward}
	all["no arrival"] = strings.Replace(small, "arrival: loaded_at", "recheck: all", 1)
	all["no arrival, and a field like one"] = all["no arrival"] + "  - {name: loaded_at, type: timestamp}\n"
	all["arrival date"] = strings.Replace(small, "arrival: loaded_at", "arrival: {column: day, type: date}", 1)
	for _, pattern := range []string{"../../../../contracts/*.yml", "../../reading/contract/testdata/*.yml"} {
		files, _ := filepath.Glob(pattern)
		if len(files) < 2 {
			t.Fatalf("%s matches %v", pattern, files)
		}
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			all[filepath.Base(file)] = string(data)
		}
	}
	return all
}

func TestContractsComeBackUnchanged(t *testing.T) {
	for name, text := range ourContracts(t) {
		for _, version := range Versions {
			t.Run(name+"/"+version, func(t *testing.T) {
				back, leftOver := importOne(t, export(t, text, version), emptyProject())
				if diff := differences(load(t, text), back.Contract); diff != "" {
					t.Error(diff)
				}
				if len(leftOver)+len(back.Guesses) > 0 {
					t.Errorf("left over: %v\nguessed: %v", leftOver, back.Guesses)
				}
			})
		}
	}
}

func TestAnExportIgnoresTheDefaultsOfTheProjectThatImportsIt(t *testing.T) {
	p := emptyProject()
	p.Defaults = tree(t, "{time: {safety: 1h, zone: UTC, arrival: {column: n, epoch: seconds}}, on_violation: {hold_above: 1%}, source: {schema: raw, payload: data}, tags: [a]}")
	for _, name := range []string{"small", "no arrival", "arrival date"} {
		text := ourContracts(t)[name]
		back, _ := importOne(t, export(t, text, "3.1"), p)
		if diff := differences(load(t, text), back.Contract); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestEditsToStandardKeysAreHonoured(t *testing.T) {
	for _, edit := range []struct{ odcsOld, odcsNew, old, new string }{
		{"\nname: orders", "\nname: sales", "\nname: orders", "\nname: sales"},
		{"- name: orders", "- name: sales", "\nname: orders", "\nname: sales"},
		{`"2.0.0"`, "3.0.0", "version: 2", "version: 3"},
		{"Orders.", "Sales.", "Orders.", "Sales."},
		{"username: shop", "username: till", "producer: shop", "producer: till"},
		{"schema: shop", "schema: raw", "table: orders", "table: orders, schema: raw"},
		{"physicalName: orders", "physicalName: orders_v2", "table: orders", "table: orders_v2"},
		{"minimum: 0", "minimum: 1, exclusiveMaximum: 10", "min: 0", "min: 1, max: 9"},
		{"logicalTypeOptions: {minimum: 0}", "required: true", "min: 0", "required: true"},
		{"logicalType: integer", "logicalType: number", "type: integer", "type: decimal"},
		{"logicalType: timestamp", "logicalType: date", "type: timestamp", "type: date"},
		{"[sale, refund]", "[sale, NO]", "[sale, refund]", "[sale, NO]"},
		{"[a-z]+", "[A-Z]", "[a-z]+", "[A-Z]"},
		{"name: yen", "name: yen\n        physicalName: jpy", "unit: JPY", "unit: JPY, column: jpy"},
		{"name: yen", "name: yen\n        classification: confidential", "unit: JPY", "unit: JPY, sensitive: true"},
		{"name: yen", "name: yen\n        unique: true", "key: id", "key: id, unique: yen"},
		{"name: yen", "name: yen\n        primaryKey: true\n        primaryKeyPosition: 0", "key: id", "key: [yen, id]"},
		{"properties:\n", "properties:\n      - {name: n, logicalType: boolean}\n", "fields:\n", "fields:\n  - {name: n, type: boolean}\n"},
	} {
		t.Run(edit.odcsNew, func(t *testing.T) {
			exported := export(t, small, "3.1")
			if !strings.Contains(exported, edit.odcsOld) || !strings.Contains(small, edit.old) {
				t.Fatalf("nothing to edit in\n%s", exported)
			}
			got, _ := importOne(t, strings.Replace(exported, edit.odcsOld, edit.odcsNew, 1), emptyProject())
			if diff := differences(load(t, strings.Replace(small, edit.old, edit.new, 1)), got.Contract); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAFaultIsShownInTheDocument(t *testing.T) {
	edited := strings.Replace(export(t, small, "3.1"), "name: at,", "name: paid_at,", 1)
	_, err := Import("o.yaml", []byte(edited), emptyProject(), "", draft.Choices{})
	if d := diag.From(err); len(d) != 1 || d[0].Pos.File != "o.yaml" || !strings.Contains(d[0].Source, "event: at") || d[0].Message != `there is no field "at"` {
		t.Errorf("got %#v", err)
	}
}

func foreign(property string) string {
	return `{apiVersion: v3.1.0, kind: DataContract, version: 1.0.0, schema: [{name: t, properties: [
{name: id, logicalType: string, primaryKey: true}, {name: event_time, logicalType: timestamp}, {name: f, ` + property + `}]}]}`
}

func TestPropertiesOfOtherTools(t *testing.T) {
	const lost = "not carried over: schema[].properties[]."
	for _, test := range []struct{ property, want, leftOver string }{
		{"logicalType: integer, logicalTypeOptions: {minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false}", "type: integer, min: 1, max: 9", ""},
		{"logicalType: number, logicalTypeOptions: {minimum: 5, exclusiveMinimum: 0, exclusiveMaximum: 7}", "type: decimal, min: 5, max: 6.999999999", ""},
		{"logicalType: integer, logicalTypeOptions: {minimum: 0.5}", "type: integer", lost + "logicalTypeOptions.minimum"},
		{"logicalType: number, physicalType: 'NUMBER(38,0)'", "type: integer", lost + "physicalType"},
		{"logicalType: date, physicalType: timestamp", "type: timestamp", ""},
		{"logicalType: date, physicalType: varchar", "type: date, stored_as: text", ""},
		{
			"logicalType: timestamp, logicalTypeOptions: {timezone: false, defaultTimezone: Asia/Tokyo, minimum: '2026-05-01 09:00:00'}",
			"type: timestamp, zone: Asia/Tokyo, min: '2026-05-01T00:00:00Z'", "",
		},
		{"logicalType: string, enum: [{value: a}, {value: '010'}], semanticType: x", "type: string, values: [a, '010']", lost + "semanticType"},
		{"logicalType: string, quality: [{rule: validValues, validValues: [a, null]}, {rule: nullCheck}]", "type: string, values: [a], required: true", ""},
		{"logicalType: string, quality: [{metric: invalidValues, arguments: {validValues: [a]}, mustBeLessThan: 5}]", "type: string", lost + "quality[]"},
		{"logicalType: string, quality: [{metric: invalidValues, arguments: {pattern: a}, mustBe: 0}]", "type: string", lost + "quality"},
		{"logicalType: integer, enum: [{value: 1}, {value: x}]", "type: integer", lost + "enum"},
		{"logicalType: string, logicalTypeOptions: {pattern: '^(?=a)$'}", "type: string", lost + "logicalTypeOptions.pattern"},
		{"logicalType: object, properties: [{name: totalYen, logicalType: integer, required: true}]", "name: f_total_yen, type: integer, column: f.totalYen", ""},
	} {
		t.Run(test.property, func(t *testing.T) {
			got, leftOver := importOne(t, foreign(test.property), emptyProject())
			if !strings.HasPrefix(test.want, "name") {
				test.want = "name: f, " + test.want
			}
			want := load(t, `{name: t, version: 1, source: {name: raw, table: t}, grain: {key: id}, time: {event: event_time, recheck: all, zone: UTC},
fields: [{name: id, type: string}, {name: event_time, type: timestamp}, {`+test.want+`}]}`)
			if diff := differences(want, got.Contract); diff != "" {
				t.Error(diff)
			}
			if !strings.Contains(leftOver.Error(), test.leftOver) || test.leftOver == "" && len(leftOver) > 0 {
				t.Errorf("left over: %v", leftOver)
			}
		})
	}
}

const crowded = `{apiVersion: v3.0.2, kind: DataContract, id: x, name: x, version: 1.2.0, tags: [a], description: {purpose: p},
team: {name: t, members: [{username: u, role: consumer}]}, servers: [{server: s, environment: prod, dataset: d, project: p}],
schema: [{name: T, physicalName: t.v1, quality: [{metric: duplicateValues, arguments: {properties: [id, at]}, mustBe: 0}], properties: [
  {name: id, logicalType: string, primaryKey: true, primaryKeyPosition: 1, enum: [{value: a}], logicalTypeOptions: {pattern: a}},
  {name: at, logicalType: timestamp, logicalTypeOptions: {timezone: false, defaultTimezone: UTC, maximum: "2030-01-01 00:00:00"}},
  {name: o, logicalType: object, logicalTypeOptions: {required: [a]}, properties: [
    {name: a, logicalType: number, physicalType: double, unique: true, classification: pii,
     logicalTypeOptions: {exclusiveMinimum: 1, maximum: 3}, quality: [{metric: nullValues, mustBe: 0}]}]}]}]}`

// checkImport requires a refusal with a position, or drafts that survive a trip
// through ODCS.
func checkImport(t *testing.T, text string) {
	t.Helper()
	imported, err := Import("o.yaml", []byte(text), emptyProject(), "", draft.Choices{Arrival: "loaded_at"})
	if err != nil {
		if problems := diag.From(err); len(problems) == 0 || problems[0].Pos.File != "o.yaml" {
			t.Fatalf("%#v has no position in\n%s", err, text)
		}
		return
	}
	for _, result := range imported.Drafts {
		back, _ := importOne(t, export(t, result.Text, "3.1"), emptyProject())
		if diff := differences(result.Contract, back.Contract); diff != "" {
			t.Error(diff, text)
		}
	}
}

// Random bytes seldom stay YAML, so this puts each wrong shape in each place.
func TestEveryValueOfTheWrongShape(t *testing.T) {
	shapes := tree(t, `[null, "", x, -1, true, [], [null], [[x]], {}, {x: {y: z}}, [{name: [x]}]]`).Items
	for _, text := range []string{crowded, export(t, small, "3.1")} {
		root := tree(t, text)
		var visit func(n *node)
		visit = func(n *node) {
			for _, item := range n.Items {
				visit(item)
			}
			for i, entry := range n.Entries {
				visit(entry.Value)
				n.Entries[i].Key = draft.Text("renamed")
				checkImport(t, yamldoc.Layout(root, nil))
				n.Entries[i] = entry
			}
			for _, shape := range shapes {
				if original := *n; n != root {
					*n = *shape
					checkImport(t, yamldoc.Layout(root, nil))
					*n = original
				}
			}
		}
		visit(root)
	}
}

func FuzzImport(f *testing.F) {
	for _, text := range ourContracts(f) {
		f.Add(export(f, text, "3.1"))
	}
	for _, version := range Versions {
		f.Add(export(f, small, version))
	}
	f.Add(crowded)
	f.Fuzz(checkImport)
}

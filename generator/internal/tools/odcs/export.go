// Package odcs translates between contracts and the Open Data Contract Standard.
//
// Each fact is written once: in a standard key if there is one, and otherwise in
// a custom property that holds the contract's remaining keys as they were
// written. So an edit to a standard key has no stale copy to disagree with.
package odcs

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/draft"
)

type node = yamldoc.Node

// customProperty names the custom property that holds a contract's other keys.
const customProperty = "tidemark"

// decimalType has the digits that a decimal field allows.
const decimalType = "decimal(27,9)"

// Versions lists the versions of the standard that Export writes.
var Versions = []string{"3.0", "3.1", "3.2"}

var apiVersions = map[string]string{"3.0": "v3.0.2", "3.1": "v3.1.0", "3.2": "v3.2.0"}

// object builds a map from keys and values in turn, leaving out nil values.
func object(pairs ...any) *node {
	var n *node
	for i := 0; i < len(pairs); i += 2 {
		n = draft.With(n, pairs[i+1].(*node), pairs[i].(string))
	}
	return n
}

func flag(set bool) *node {
	if !set {
		return nil
	}
	return draft.Word("true")
}

type exporter struct {
	c       *contract.Contract
	version string
}

// Export writes a contract in one of Versions. Written is the contract's YAML,
// laid over any shared defaults.
func Export(c *contract.Contract, written *node, version string) string {
	e := exporter{c, version}
	rest := draft.Without(written, "name", "version", "description", "owners", "tags", "source", "grain", "fields")
	rest = draft.With(rest, draft.Without(written.Get("source"), "name", "table", "schema", "database"), "source")
	var properties []*node
	for i, f := range c.Fields {
		properties = append(properties, e.property(f, written.Get("fields").Items[i]))
	}
	var unique *node
	if len(c.Grain.Unique) > 0 && !e.isUniqueAlone(c.Grain.Unique[0]) {
		if fields := draft.Texts(contract.FieldNames(c.Grain.Unique)); version == "3.0" {
			rest = draft.With(rest, fields, "grain", "unique")
		} else {
			unique = draft.List(noneOf("duplicateValues", "properties", fields))
		}
	}
	return yamldoc.Layout(object(
		"apiVersion", draft.Text(apiVersions[version]),
		"kind", draft.Text("DataContract"),
		"id", draft.Text(c.Name),
		"name", draft.Text(c.Name),
		"version", draft.Text(fmt.Sprintf("%d.0.0", c.Version)),
		"status", draft.Text("active"),
		"description", object("purpose", draft.Optional(c.Description)),
		"tags", draft.Texts(c.Tags),
		"team", e.team(),
		"servers", e.servers(),
		"schema", draft.List(object(
			"name", draft.Text(c.Name),
			"physicalName", draft.Text(c.Source.Table+c.Source.Ref),
			"logicalType", draft.Text("object"),
			"physicalType", draft.Text("table"),
			"dataGranularityDescription", draft.Optional(c.Grain.Description),
			"properties", draft.List(properties...),
			"quality", unique,
			"customProperties", custom(rest),
		)),
	), nil)
}

func custom(rest *node) *node {
	if rest == nil {
		return nil
	}
	return draft.List(object("property", draft.Text(customProperty), "value", unambiguous(rest)))
}

// unambiguous quotes what tidemark reads as text but other tools would not,
// such as NO, 010 or a date, so that the document survives a trip through them.
func unambiguous(n *node) *node {
	copied := *n
	copied.Items, copied.Entries = slices.Clone(n.Items), slices.Clone(n.Entries)
	for i, item := range n.Items {
		copied.Items[i] = unambiguous(item)
	}
	for i, entry := range n.Entries {
		copied.Entries[i].Value = unambiguous(entry.Value)
	}
	if n.Kind == yamldoc.Scalar {
		_, copied.Quoted = n.Plain().(string)
	}
	return &copied
}

func (e exporter) team() *node {
	var members []*node
	for _, owner := range [][2]string{{"producer", e.c.Owners.Producer}, {"consumer", e.c.Owners.Consumer}} {
		if owner[1] != "" {
			members = append(members, object("username", draft.Text(owner[1]), "role", draft.Text(owner[0])))
		}
	}
	if e.version == "3.0" {
		return draft.List(members...)
	}
	return object("members", draft.List(members...))
}

// servers has the type custom because a contract runs on any warehouse.
func (e exporter) servers() *node {
	source := e.c.Source
	if source.Ref != "" {
		return nil
	}
	return draft.List(object("server", draft.Text(source.Name), "type", draft.Text("custom"),
		"database", draft.Optional(source.Database), "schema", draft.Text(source.Schema)))
}

// isUniqueAlone reports whether unique: true says all of grain.unique. On a sole
// key it would say nothing.
func (e exporter) isUniqueAlone(f *contract.Field) bool {
	only := []*contract.Field{f}
	return slices.Equal(e.c.Grain.Unique, only) && !slices.Equal(e.c.Grain.Key, only)
}

// noneOf is a quality rule that allows no offending row.
func noneOf(metric, argument string, value *node) *node {
	return object("metric", draft.Text(metric), "arguments", object(argument, value), "mustBe", draft.Word("0"))
}

func (e exporter) property(f *contract.Field, written *node) *node {
	rest := draft.Without(written, "name", "type", "required", "min", "max", "values", "pattern", "description", "sensitive")
	var physicalName, position, classification, pattern *node
	if path := f.Origin.Path; len(f.Origin.Steps()) == 1 && f.Origin.InPayload == (e.c.Source.Payload != "") {
		if rest = draft.Without(rest, "path", "column"); path[0] != f.Name {
			physicalName = draft.Text(path[0])
		}
	}
	if at := slices.Index(e.c.Grain.Key, f); at >= 0 {
		position = draft.Word(strconv.Itoa(at + 1))
	}
	if f.Sensitive {
		classification = draft.Text("restricted")
	}
	if f.Pattern != "" {
		// A contract's pattern covers the whole value, and the standard's any part.
		pattern = draft.Text("^(?:" + f.Pattern + ")$")
	}
	logical, physical := e.types(f.Type)
	property := object(
		"name", draft.Text(f.Name),
		"physicalName", physicalName,
		"logicalType", draft.Text(logical),
		"physicalType", draft.Optional(physical),
		"description", draft.Optional(f.Description),
		"primaryKey", flag(position != nil),
		"primaryKeyPosition", position,
		"required", flag(f.Required),
		"unique", flag(e.isUniqueAlone(f)),
		"classification", classification,
		"logicalTypeOptions", object("minimum", literal(f.Min), "maximum", literal(f.Max), "pattern", pattern),
	)
	var values, enum []*node
	for _, value := range f.Values {
		values, enum = append(values, literal(value)), append(enum, object("value", literal(value)))
	}
	switch {
	case values == nil:
	case e.version == "3.0":
		// The schema of 3.0 has no place for a list of values.
		rest = draft.With(rest, draft.List(values...), "values")
	case e.version == "3.1":
		property = draft.With(property, draft.List(noneOf("invalidValues", "validValues", draft.List(values...))), "quality")
	default:
		property = draft.With(property, draft.List(enum...), "enum")
	}
	return draft.With(property, custom(rest), "customProperties")
}

// types gives a physical type only where the logical one leaves a doubt.
func (e exporter) types(t contract.Type) (logical, physical string) {
	switch {
	case t == contract.Decimal:
		return "number", decimalType
	case t == contract.Float:
		return "number", "double"
	case t == contract.JSON:
		return "object", "json"
	case t == contract.Timestamp && e.version == "3.0":
		return "date", "timestamp"
	}
	return string(t), ""
}

func literal(value contract.Value) *node {
	switch value.(type) {
	case nil:
		return nil
	case string, contract.Day, time.Time:
		return draft.Text(contract.FormatValue(value))
	}
	return draft.Word(contract.FormatValue(value))
}

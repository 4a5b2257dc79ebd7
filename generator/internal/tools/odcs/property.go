package odcs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/diag"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
	"github.com/tidemark-dev/tidemark/generator/internal/tools/draft"
)

// field is a property on its way to becoming a field.
type field struct {
	draft.Column
	property *node
	own      *node // its custom property
	isKey    bool
}

// mostFields is far above real use. It keeps aliases from making a short
// document slow to read.
const mostFields = 5000

// readProperties adds a field for each property, and for each member of a
// nested object. A member is required only if all that holds it is.
func (i *importer) readProperties(element *node, parent *field, required bool) {
	listed := get(element, "logicalTypeOptions", "required")
	for _, property := range i.maps(get(element, "properties")) {
		if len(i.fields) == mostFields {
			i.Errorf(i.element, "limit", "the object has more properties than the limit of %d", mostFields)
			return
		}
		i.Require(property, "name")
		name := i.String(property.Get("name"))
		i.take(property.Get("name"))
		f := &field{property: property, own: i.own(property)}
		f.Name, f.Path = name, []string{cmp.Or(i.text(get(property, "physicalName")), name)}
		if !draft.CanName(f.Path[0]) {
			i.refuse(get(property, "name"), "a column's name cannot hold quotes, backslashes or braces, so the property is left out")
			continue
		}
		if !i.exported {
			f.Name = draft.FieldName(name)
		}
		if parent != nil {
			f.Name, f.Path = parent.Name+"_"+f.Name, slices.Concat(parent.Path, f.Path)
		}
		f.InPayload = i.hasPayload() && f.own.Get("column") == nil
		f.Required = i.isTrue(get(property, "required")) || i.take(i.strictRule(property, "nullValues", "nullCheck")) != nil
		for _, member := range i.List(listed) {
			if member.Text == name {
				f.Required = i.take(member) != nil
			}
		}
		f.Required = f.Required && required
		i.readType(f)
		if members := get(property, "properties"); f.Type == contract.JSON && members != nil && len(members.Items) > 0 {
			i.readProperties(property, f, f.Required)
			continue
		}
		i.fields = append(i.fields, f)
	}
}

func (i *importer) hasPayload() bool {
	return i.Root.Get("source", "payload") != nil || !i.exported && i.Has("source.payload")
}

var (
	physicalLimit = regexp.MustCompile(`[(\[]\s*\d`)
	floatFormat   = regexp.MustCompile(`^f(32|64)$`)
)

// readType follows the logical type, and asks the physical one only what that
// leaves open.
func (i *importer) readType(f *field) {
	physicalType, format := get(f.property, "physicalType"), get(f.property, "logicalTypeOptions", "format")
	logical, written := i.text(get(f.property, "logicalType")), i.text(physicalType)
	physical := draft.TypeOfSQL(written)
	if physicalLimit.MatchString(written) && written != decimalType {
		i.refuse(physicalType, "a length or precision is not enforced")
	}
	switch logical {
	case "string", "integer", "boolean", "timestamp":
		f.Type = contract.Type(logical)
	case "number":
		f.Type = contract.Decimal
		if physical == contract.Integer || physical == contract.Float {
			f.Type = physical
		} else if physical == "" && floatFormat.MatchString(i.String(format)) {
			f.Type = contract.Float
		}
	case "date":
		f.Type = contract.Date
		if physical == contract.Timestamp {
			f.Type = physical
		} else if strings.HasPrefix(strings.ToLower(written), "time") {
			f.Type, f.Doubt = contract.String, "a time of day has no type of its own"
		}
	case "object", "array":
		f.Type = contract.JSON
		if written != "" && physical != contract.JSON && get(f.property, "properties") == nil && logical == "object" {
			f.Type, f.Doubt = cmp.Or(physical, contract.String), "it is an object with the physical type "+diag.Quote(written)
		}
	case "time":
		f.Type, f.Doubt = contract.String, "a time of day has no type of its own"
	default:
		if f.Type = physical; physical == "" {
			f.Type, f.Doubt = contract.String, "it has no type that tidemark knows"
		}
	}
	if f.Type == contract.Float && floatFormat.MatchString(i.String(format)) {
		i.take(format)
	}
	f.AsText = !i.exported && physical == contract.String && f.Type != contract.String && f.Type != contract.JSON
}

var (
	secretClass = regexp.MustCompile(`(?i)^(restricted|confidential|secret|sensitive|private|pii)\b`)
	openClass   = regexp.MustCompile(`(?i)^(public|internal|open|none)$`)
)

// finishField lays the standard keys over the custom ones.
func (i *importer) finishField(f *field) *node {
	n := f.own
	set := func(key string, value *node) { n = draft.With(n, value, key) }
	name := *cmp.Or(get(f.property, "name"), f.property)
	name.Kind, name.Text, name.Quoted = yamldoc.Scalar, f.Name, true
	set("name", &name)
	set("type", draft.Text(string(f.Type)))
	set("description", i.take(get(f.property, "description")))
	hasRole := f.isKey || f.Name == i.Value("time.event")
	set("required", flag(f.Required && !hasRole))
	if f.AsText {
		set("stored_as", draft.Text("text"))
	}
	if get(f.property, "physicalName") != nil || cmp.Or(f.own.Get("path"), f.own.Get("column")) == nil {
		place := f.Place(i.hasPayload())
		n = draft.With(draft.Without(n, "path", "column"), place.Value, place.Key)
	}
	switch class := get(f.property, "classification"); {
	case openClass.MatchString(i.String(class)):
		i.take(class)
	case !secretClass.MatchString(i.String(class)):
	case hasRole:
		i.refuse(class, "a key or event field cannot be sensitive, because tests print them")
	default:
		set("sensitive", flag(i.take(class) != nil))
	}
	options := get(f.property, "logicalTypeOptions")
	i.Entries(options)
	if hasZone := get(options, "timezone"); f.Type == contract.Timestamp && hasZone != nil && !i.isTrue(hasZone) && n.Get("epoch") == nil {
		set("zone", cmp.Or(i.take(get(options, "defaultTimezone")), draft.Text("UTC")))
	}
	set("min", i.limit(f, options, "minimum", "exclusiveMinimum", +1))
	set("max", i.limit(f, options, "maximum", "exclusiveMaximum", -1))
	set("values", i.values(f))
	set("pattern", i.pattern(f, get(options, "pattern")))
	return i.Guess(n, f.Doubt)
}

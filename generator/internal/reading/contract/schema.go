package contract

import (
	"encoding/json"
	"maps"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

type object = map[string]any

// Schema returns a JSON Schema of a contract, for editors. It knows keys and
// shapes; only Parse knows how keys bear on each other. A key that defaults
// supply, which may be nil, is not required, and may be null.
func Schema(defaults *yamldoc.Node) ([]byte, error) {
	schema := contractKey.schema(defaults)
	schema["$schema"] = "http://json-schema.org/draft-07/schema#"
	schema["title"] = "tidemark contract"
	schema["definitions"] = object{"condition": conditionSchema()}
	text, err := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n'), err
}

func ofType(types ...string) object {
	if len(types) == 1 {
		return object{"type": types[0]}
	}
	return object{"type": types}
}

func with(schema object, key string, value any) object {
	schema = maps.Clone(schema)
	schema[key] = value
	return schema
}

func anyOf(schemas ...object) object { return object{"anyOf": schemas} }

func listOf(item object) object { return with(ofType("array", "null"), "items", item) }

func oneOrMany(item object) object { return anyOf(item, listOf(item)) }

// An editor reads 010 or true as a number or a boolean, where Parse reads text.
var scalarSchema = ofType("string", "number", "boolean")

func conditionSchema() object {
	values := oneOrMany(ofType("string", "number", "boolean", "null"))
	not := object{"type": "object", "properties": object{"not": values}, "required": []string{"not"}, "additionalProperties": false}
	return with(ofType("object", "null"), "additionalProperties", anyOf(values, not))
}

func (k key) schema(defaults *yamldoc.Node) object {
	return with(k.shape(defaults), "description", k.about)
}

func (k key) shape(defaults *yamldoc.Node) object {
	date := with(ofType("string"), "pattern", `^\d{4}-\d\d-\d\d$`)
	switch k.form {
	case formText:
		return ofType("string", "number", "boolean", "null")
	case formNames:
		return oneOrMany(scalarSchema)
	case formWord:
		return object{"enum": k.words}
	case formBool:
		return ofType("boolean")
	case formCount:
		return with(ofType("integer"), "minimum", 1)
	case formDuration:
		return anyOf(object{"const": 0}, with(ofType("string"), "pattern", `^(0|(\d+ *[A-Za-z]+ *)+)$`))
	case formCountOfDays:
		return anyOf(key{form: formCount}.shape(nil), key{form: formDuration}.shape(nil))
	case formDate:
		return date
	case formDates:
		return oneOrMany(date)
	case formShare:
		return object{"type": []string{"string", "number"}, "minimum": 0, "pattern": `^[\d.]+ ?%?$`}
	case formValues:
		return listOf(ofType("string", "number", "boolean", "null"))
	case formCondition:
		return object{"allOf": []object{{"$ref": "#/definitions/condition"}}}
	case formConditionOrExpr:
		return anyOf(ofType("string"), key{form: formCondition}.shape(nil))
	case formReach:
		return anyOf(with(ofType("integer"), "minimum", 0), key{form: formDaysOrAll}.shape(nil))
	case formNamesOrMaps:
		return oneOrMany(anyOf(scalarSchema, k.mapSchema(nil)))
	case formFreeMap:
		return ofType("object", "null")
	case formTests:
		return listOf(ofType("string", "object"))
	case formPlaces:
		return object{"type": "integer", "minimum": 0, "maximum": mostPlaces}
	case formDaysOrAll:
		return anyOf(object{"const": "all"}, key{form: formDuration}.shape(nil))
	case formNamesOrMap:
		return anyOf(oneOrMany(scalarSchema), with(ofType("object"), "additionalProperties", scalarSchema))
	case formMap:
		return k.mapSchema(defaults)
	case formMaps:
		return listOf(k.mapSchema(nil))
	case formNameOrMap:
		return anyOf(oneOrMany(scalarSchema), k.mapSchema(nil))
	default:
		return scalarSchema
	}
}

func (k key) mapSchema(defaults *yamldoc.Node) object {
	properties := object{}
	var needed []string
	for _, child := range k.keys {
		inherited := defaults.Get(child.name)
		properties[child.name] = child.schema(inherited)
		if inherited != nil {
			properties[child.name] = with(anyOf(child.shape(inherited), ofType("null")), "description", child.about)
		} else if child.required {
			needed = append(needed, child.name)
		}
	}
	schema := object{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	if needed != nil {
		schema["type"], schema["required"] = "object", needed
	}
	return schema
}

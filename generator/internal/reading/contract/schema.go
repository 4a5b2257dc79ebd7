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

// form is how a key's value is written.
type form struct {
	schema object // nil where it follows from the key's words or keys
}

var (
	// An editor reads 010 or true as a number or a boolean, where Parse reads text.
	formName            = &form{ofType("string", "number", "boolean")}
	formNames           = &form{oneOrMany(formName.schema)}
	formNamesOrMap      = &form{anyOf(formNames.schema, with(ofType("object"), "additionalProperties", formName.schema))}
	formText            = &form{ofType("string", "number", "boolean", "null")}
	formValue           = formName
	formValues          = &form{listOf(formText.schema)}
	formBool            = &form{ofType("boolean")}
	formCount           = &form{with(ofType("integer"), "minimum", 1)}
	formPlaces          = &form{object{"type": "integer", "minimum": 0, "maximum": mostPlaces}}
	formDuration        = &form{anyOf(object{"const": 0}, with(ofType("string"), "pattern", `^(0|(\d+ *[A-Za-z]+ *)+)$`))}
	formCountOfDays     = &form{anyOf(formCount.schema, formDuration.schema)}
	formDaysOrAll       = &form{anyOf(object{"const": "all"}, formDuration.schema)}
	formReach           = &form{anyOf(with(ofType("integer"), "minimum", 0), formDaysOrAll.schema)}
	formDate            = &form{with(ofType("string"), "pattern", `^\d{4}-\d\d-\d\d$`)}
	formDates           = &form{oneOrMany(formDate.schema)}
	formShare           = &form{object{"type": []string{"string", "number"}, "minimum": 0, "pattern": `^[\d.]+ ?%?$`}}
	formCondition       = &form{object{"allOf": []object{{"$ref": "#/definitions/condition"}}}}
	formConditionOrExpr = &form{anyOf(ofType("string"), formCondition.schema)}
	formFreeMap         = &form{ofType("object", "null")}
	formTests           = &form{listOf(ofType("string", "object"))} // dbt's generic tests

	formWord        = &form{} // one of key.words
	formMap         = &form{} // of key.keys
	formMaps        = &form{} // a list of maps of key.keys
	formNameOrMap   = &form{} // a name, or a map of key.keys
	formNamesOrMaps = &form{} // a list of those
)

func conditionSchema() object {
	values := oneOrMany(formText.schema)
	not := object{"type": "object", "properties": object{"not": values}, "required": []string{"not"}, "additionalProperties": false}
	return with(ofType("object", "null"), "additionalProperties", anyOf(values, not))
}

func (k key) schema(defaults *yamldoc.Node) object {
	return with(k.shape(defaults), "description", k.about)
}

func (k key) shape(defaults *yamldoc.Node) object {
	switch k.form {
	case formWord:
		return object{"enum": k.words}
	case formMap:
		return k.mapSchema(defaults)
	case formMaps:
		return listOf(k.mapSchema(nil))
	case formNameOrMap:
		return anyOf(formNames.schema, k.mapSchema(nil))
	case formNamesOrMaps:
		return oneOrMany(anyOf(formName.schema, k.mapSchema(nil)))
	}
	return k.form.schema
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

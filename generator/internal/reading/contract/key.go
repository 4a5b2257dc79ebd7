package contract

import (
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/yamldoc"
)

// key is the one record of a contract's key. The loader's checks, the JSON
// Schema, the comparison of two versions and the fingerprints all walk these
// records, so a new key needs only its record, its parsing and its SQL.
type key struct {
	name     string
	form     *form
	about    string // Markdown for the schema and docs/contract.md, with the default in brackets
	required bool
	words    []string // the values of a formWord
	keys     []key    // what a map holds

	// A key with types or kinds is refused on any other field or model, and one
	// that needsArrival in a contract with no time.arrival. The refusal's hint
	// is instead, which names the nearest thing that works.
	types        []Type
	kinds        []Kind
	needsArrival bool
	instead      string

	// value returns what the loaded contract has for the key, and nil where it
	// is not set. For a map it says only whether the map is there.
	value func(view) any
	// grade reports how the key differs between two versions. For a list of
	// maps it pairs the entries, and for a map it is nil.
	grade grader
	// in names the fingerprints that the key belongs to.
	in Fingerprints
}

// view is a contract, with the entry of a list that a key is read from.
type view struct {
	*Contract
	field    *Field
	model    *Model
	measure  *Measure
	lookup   *Lookup
	input    Input
	role     Role
	relation Relation       // the model's, or the role's
	dbt      map[string]any // of the field, model or measure
	absent   bool           // the map that would hold the key is not written
}

func (v view) ofField(f *Field) view {
	v.field, v.dbt = f, f.DBT
	return v
}

func (v view) ofModel(m *Model) view {
	v.model, v.relation, v.dbt = m, m.Relation, m.DBT
	return v
}

func (v view) ofMeasure(m *Measure) view {
	v.measure, v.dbt = m, m.DBT
	return v
}

func (v view) ofLookup(l *Lookup) view {
	v.lookup = l
	return v
}

func (v view) ofInput(input Input) view {
	v.input = input
	return v
}

func (k key) valueIn(v view) any {
	if k.value == nil || v.absent {
		return nil
	}
	return k.value(v)
}

// enter returns the view for the keys that a map holds.
func (k key) enter(v view) view {
	v.absent = k.value != nil && k.valueIn(v) == nil
	return v
}

// unlessZero is the value of a key for which zero stands for "not set".
func unlessZero[T comparable](value T) any {
	var zero T
	return valueIf(value != zero, value)
}

func unlessNil[T any](value *T) any {
	if value == nil {
		return nil
	}
	return *value
}

func valueIf(isSet bool, value any) any {
	if !isSet {
		return nil
	}
	return value
}

// Keys lists every key of a contract that holds a value rather than further
// keys, as dotted paths such as "time.zone" and "models.measures.agg".
func Keys() []string { return contractKey.leaves("") }

func (k key) leaves(prefix string) []string {
	var paths []string
	for _, child := range k.keys {
		if child.keys == nil {
			paths = append(paths, prefix+child.name)
		}
		paths = append(paths, child.leaves(prefix+child.name+".")...)
	}
	return paths
}

// checkKeys reports unknown keys and words throughout a map, and unless the
// map is only partial, missing keys.
func (k key) checkKeys(r *yamldoc.Reader, n *yamldoc.Node, partial bool) {
	names := mapped(k.keys, func(child key) string { return child.name })
	for _, entry := range r.Entries(n) {
		if !slices.Contains(names, entry.Key.Text) {
			k.explainUnknownKey(r, entry.Key)
		}
	}
	r.Map(n, names...)
	for _, child := range k.keys {
		switch value := n.Get(child.name); {
		case value == nil:
			if child.required && !partial {
				r.Require(n, child.name)
			}
		case child.form == formWord:
			child.explainUnknownWord(r, value)
			r.OneOf(value, child.words...)
		case child.form == formMaps:
			for _, item := range r.List(value) {
				child.checkKeys(r, item, partial)
			}
		case child.form == formNamesOrMaps:
			for _, item := range yamldoc.OneOrMany(value) {
				if item.Is(yamldoc.Map) {
					child.checkKeys(r, item, partial)
				}
			}
		case child.form == formMap, child.form == formNameOrMap && value.Kind == yamldoc.Map:
			child.checkKeys(r, value, partial)
		}
	}
}

package cost

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
)

// tree is a node of the syntax tree that DuckDB's parser makes of a query. No
// optimizer has seen it, so nothing that only DuckDB would prune is gone.
type tree map[string]any

func (m *Meter) parse(ctx context.Context, sql string) (tree, error) {
	rows, err := m.Query(ctx, "select json_serialize_sql('"+strings.ReplaceAll(sql, "'", "''")+
		"', skip_null := true, skip_empty := true, skip_default := true)::varchar")
	if err != nil {
		return nil, err
	}
	var parsed tree
	if err := json.Unmarshal([]byte(rows.Values[0][0].(string)), &parsed); err != nil {
		return nil, err
	}
	statements := parsed.list("statements")
	if len(statements) != 1 {
		return nil, errors.New("it is not one select: " + parsed.text("error_message"))
	}
	return statements[0].at("node"), nil
}

// at follows keys, and gives nil where there is nothing.
func (t tree) at(keys ...string) tree {
	for _, key := range keys {
		t, _ = t[key].(map[string]any)
	}
	return t
}

func (t tree) text(key string) string {
	text, _ := t[key].(string)
	return text
}

func (t tree) name(key string) string { return strings.ToLower(t.text(key)) }

func (t tree) list(key string) (children []tree) {
	items, _ := t[key].([]any)
	for _, item := range items {
		if child, ok := item.(map[string]any); ok {
			children = append(children, child)
		}
	}
	return children
}

func (t tree) names(key string) (names []string) {
	items, _ := t[key].([]any)
	for _, item := range items {
		if name, ok := item.(string); ok {
			names = append(names, strings.ToLower(name))
		}
	}
	return names
}

// walk visits the nodes in value, and those within a node if visit says so.
func walk(value any, visit func(tree) bool) {
	switch value := value.(type) {
	case tree:
		walk(map[string]any(value), visit)
	case map[string]any:
		if visit(value) {
			for _, child := range value {
				walk(child, visit)
			}
		}
	case []any:
		for _, child := range value {
			walk(child, visit)
		}
	}
}

package dbt

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/running/jinja"
)

// Hook is SQL, with Jinja in it, that runs before or after a model.
type Hook struct {
	SQL           string
	InTransaction bool
}

// defaultConfig has the keys that dbt gives every node. config.get returns these
// values, even none, in preference to its caller's default.
func defaultConfig(node *Node) *jinja.Dict {
	config := jinja.NewDict("enabled", true, "alias", nil, "schema", nil, "database", nil, "tags", jinja.NewList(), "meta", jinja.NewDict())
	if node.IsTest {
		config.Set("materialized", "test")
		config.Set("severity", "ERROR")
		return config
	}
	for _, key := range []string{"incremental_strategy", "unique_key", "full_refresh", "event_time"} {
		config.Set(key, nil)
	}
	config.Set("materialized", "view")
	config.Set("on_schema_change", "ignore")
	config.Set("contract", jinja.NewDict("enforced", false, "alias_types", true))
	return config
}

// configure applies one config() call. Hooks and tags add up; the rest replace.
func (n *Node) configure(settings *jinja.Dict) (err error) {
	for _, key := range settings.Keys() {
		value, _ := settings.Get(key)
		switch key {
		case "pre_hook", "pre-hook":
			n.PreHooks, err = appendHooks(n.PreHooks, value)
		case "post_hook", "post-hook":
			n.PostHooks, err = appendHooks(n.PostHooks, value)
		case "tags":
			earlier, _ := n.config.Get(key)
			n.config.Set(key, jinja.NewList(slices.Concat(listed(earlier), listed(value))...))
		default:
			n.config.Set(key, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func appendHooks(hooks []Hook, value any) ([]Hook, error) {
	for _, item := range listed(value) {
		hook := Hook{InTransaction: true}
		if dict, ok := item.(*jinja.Dict); ok {
			if inside, ok := dict.Get("transaction"); ok {
				hook.InTransaction = jinja.Truth(inside)
			}
			item, _ = dict.Get("sql")
		}
		var ok bool
		if hook.SQL, ok = item.(string); !ok {
			return nil, fmt.Errorf("a hook must be a string, or a dictionary with sql")
		}
		hooks = append(hooks, hook)
	}
	return hooks, nil
}

func listed(value any) []any {
	switch value := value.(type) {
	case nil:
		return nil
	case *jinja.List:
		return value.Items
	}
	return []any{value}
}

// setting returns a config, or nil. A dot in the key reaches into a dictionary.
func (n *Node) setting(key string) any {
	var value any = n.config
	for part := range strings.SplitSeq(key, ".") {
		dict, ok := value.(*jinja.Dict)
		if !ok {
			return nil
		}
		value, _ = dict.Get(part)
	}
	return value
}

// Flag says whether a config is set and true.
func (n *Node) Flag(key string) bool { return jinja.Truth(n.setting(key)) }

// Setting returns a config's text, or fallback where it has none.
func (n *Node) Setting(key, fallback string) string {
	if text, ok := n.setting(key).(string); ok {
		return text
	}
	return fallback
}

// Settings returns a config that is a text or a list of them.
func (n *Node) Settings(key string) (texts []string) {
	for _, item := range listed(n.setting(key)) {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

// Materialized returns how the model is built.
func (n *Node) Materialized() string { return n.Setting("materialized", "view") }

func (n *Node) enabled() bool {
	value, set := n.config.Get("enabled")
	return !set || jinja.Truth(value)
}

// fromGo converts a var, or a value from YAML.
func fromGo(value any) (any, error) {
	if value == nil {
		return nil, nil
	}
	if values, ok := value.(map[string]any); ok {
		dict := jinja.NewDict()
		for _, key := range slices.Sorted(maps.Keys(values)) {
			item, err := fromGo(values[key])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			dict.Set(key, item)
		}
		return dict, nil
	}
	switch reflected := reflect.ValueOf(value); {
	case reflected.Kind() == reflect.String:
		return reflected.String(), nil
	case reflected.Kind() == reflect.Bool:
		return reflected.Bool(), nil
	case reflected.Kind() == reflect.Slice:
		list := jinja.NewList()
		for i := range reflected.Len() {
			item, err := fromGo(reflected.Index(i).Interface())
			if err != nil {
				return nil, err
			}
			list.Items = append(list.Items, item)
		}
		return list, nil
	case reflected.CanInt():
		return reflected.Int(), nil
	case reflected.CanUint() && reflected.Uint() <= math.MaxInt64:
		return int64(reflected.Uint()), nil
	case reflected.CanFloat():
		return reflected.Float(), nil
	}
	return fromTime(value)
}

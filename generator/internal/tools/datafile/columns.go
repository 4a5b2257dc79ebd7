package datafile

import (
	"slices"
	"strings"

	"github.com/tidemark-dev/tidemark/generator/internal/proving/reference"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// column is a name that a file may use, with the fields that it feeds.
type column struct {
	name          string
	places        []place
	alsoInPayload bool
}

// place is where a column's value, or a member inside it, goes in a source row.
type place struct {
	field  *contract.Field
	origin contract.Origin
	inside []string
}

// sourceColumns lists the names that a file may use, by their folded form. A
// nested value may come whole, or flattened under its dotted path or its field's
// name. With flatPayload the same goes for the payload's keys.
func sourceColumns(c *contract.Contract, flatPayload bool) map[string]*column {
	columns := map[string]*column{}
	named := func(name string) *column {
		if columns[Fold(name)] == nil {
			columns[Fold(name)] = &column{name: name}
		}
		return columns[Fold(name)]
	}
	add := func(name string, p place) { named(name).places = append(named(name).places, p) }
	named(c.Time.Arrival)
	if c.Source.Partition != nil {
		named(c.Source.Partition.Column)
	}
	if c.Source.Payload == "" || flatPayload {
		for _, name := range c.Source.Ignore {
			named(name)
		}
	}
	var payloadKeys []string
	for _, f := range c.Fields {
		for _, origin := range origins(f) {
			if origin.InPayload && !flatPayload {
				payloadKeys = append(payloadKeys, origin.Path[0])
				continue
			}
			add(origin.Path[0], place{f, origin, origin.Path[1:]})
			if len(origin.Path) > 1 {
				add(strings.Join(origin.Path, "."), place{f, origin, nil})
			}
		}
	}
	for _, f := range c.Fields {
		if len(f.Origin.Path) > 1 && (flatPayload || !f.Origin.InPayload) && columns[Fold(f.Name)] == nil {
			add(f.Name, place{f, f.Origin, nil})
		}
	}
	for _, found := range columns {
		found.alsoInPayload = slices.Contains(payloadKeys, found.name)
	}
	return columns
}

// origins returns a field's place, followed by any former one.
func origins(f *contract.Field) []contract.Origin {
	if f.RenamedFrom != nil {
		return []contract.Origin{f.Origin, f.RenamedFrom.Origin}
	}
	return []contract.Origin{f.Origin}
}

// descend follows a path into a struct or a JSON object, which text may hold.
// It returns false if it meets any other value on the way.
func descend(value any, path []string) (any, bool) {
	for _, name := range path {
		if text, ok := value.(string); ok && text != "" {
			value = JSON(text)
		} else if ok || value == nil {
			return nil, true
		}
		members, ok := Members(value)
		if !ok {
			return nil, false
		}
		value, _ = members.Get(name)
	}
	return value, true
}

// put sets the member at a path, making the objects on the way to it.
func (o *Object) put(path []string, value any) {
	at := slices.Index(o.Names, path[0])
	if at < 0 {
		at = len(o.Names)
		o.Names, o.Values = append(o.Names, path[0]), append(o.Values, nil)
	}
	if len(path) > 1 {
		inner, _ := Members(o.Values[at])
		inner.put(path[1:], value)
		value = inner
	}
	if value != nil {
		o.Values[at] = value
	}
}

func putColumn(raw reference.Raw, path []string, value any) {
	for _, name := range path[:len(path)-1] {
		inner, ok := raw[name].(reference.Raw)
		if !ok {
			inner = reference.Raw{}
			raw[name] = inner
		}
		raw = inner
	}
	if name := path[len(path)-1]; value != nil || raw[name] == nil {
		raw[name] = value
	}
}

package jinja

import "slices"

// attribute is owner.name. As in Jinja, a method hides a key of the same name.
func attribute(owner any, name string) (any, bool) {
	switch owner := owner.(type) {
	case string:
		return method(stringMethods, owner, name)
	case *List:
		if value, ok := owner.Attrs[name]; ok {
			return value, true
		}
		if owner.tuple && name != "index" {
			return nil, false
		}
		return method(listMethods, owner, name)
	case *Dict:
		if found, ok := method(dictMethods, owner, name); ok {
			return found, true
		}
		return owner.Get(name)
	case Object:
		return owner.Attr(name)
	}
	return nil, false
}

func method[T any](methods map[string]func(T, Call) any, owner T, name string) (any, bool) {
	found, ok := methods[name]
	if !ok {
		return nil, false
	}
	return Func(func(call Call) any { return found(owner, call) }), true
}

// item is owner[key].
func (r *run) item(owner, key any) (any, bool) {
	if dict, ok := owner.(*Dict); ok {
		return dict.Get(key)
	}
	if name, ok := key.(string); ok {
		return attribute(owner, name)
	}
	index, ok := key.(int64)
	if !ok {
		return nil, false
	}
	var items []any
	if list, ok := owner.(*List); ok {
		items = list.Items
	} else {
		items = r.items(owner)
	}
	if index < 0 {
		index += int64(len(items))
	}
	if index < 0 || index >= int64(len(items)) {
		return nil, false
	}
	return items[index], true
}

// slice is owner[start:stop:stride].
func (r *run) slice(owner, start, stop, stride any) any {
	switch owner := owner.(type) {
	case string:
		r.reserve(4 * len(owner))
		return string(sliced([]rune(owner), start, stop, stride))
	case *List:
		return &List{Items: sliced(r.items(owner), start, stop, stride), tuple: owner.tuple}
	}
	fail("cannot slice %s", kind(owner))
	return nil
}

func sliced[T any](items []T, start, stop, stride any) []T {
	length := int64(len(items))
	bound := func(value any, fallback, lowest int64) int64 {
		if value == nil {
			return fallback
		}
		index, ok := value.(int64)
		if !ok {
			fail("cannot slice by %s", kind(value))
		}
		if index < 0 {
			index += length
		}
		return min(max(index, lowest), length+lowest)
	}
	switch stride {
	case nil, int64(1):
		from := bound(start, 0, 0)
		return slices.Clone(items[from:max(from, bound(stop, length, 0))])
	case int64(-1):
		to := bound(start, length-1, -1) + 1
		reversed := slices.Clone(items[min(to, bound(stop, -1, -1)+1):to])
		slices.Reverse(reversed)
		return reversed
	}
	fail("only slices with a step of 1 or -1 are supported")
	return nil
}

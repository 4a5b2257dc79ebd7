package jinja

import (
	"slices"
	"sync"
)

// Memoizer is globals whose macros need not be run again with the same arguments.
// Every node of a dbt project calls the same macros for the same columns, on every run.
type Memoizer interface {
	Object
	// Memo is shared only among globals that have the same names, macros and constants.
	Memo() *Memo
	// Constant says whether a name that is not a macro has the same value in all of them.
	Constant(name string) bool
}

// Memo holds what macros returned that used only their arguments, other macros and
// constants. Its zero value is empty, and goroutines may share it.
type Memo struct {
	lock    sync.Mutex
	results map[memoKey]memoized
	size    int
}

// maxMemoSize bounds a memo's memory, roughly in bytes. A full one is emptied.
const maxMemoSize = 32 << 20

type memoKey struct {
	macro     *Macro
	count     int
	arguments [3]any
}

// memoized also has what the call took, so that recalling it counts alike towards the limits.
type memoized struct {
	value        any
	steps, bytes int
}

// keyOf fails for a call with an argument that the macro could change, or with too many.
func (m *Macro) keyOf(call Call) (key memoKey, ok bool) {
	key.macro, key.count = m, len(call.values)
	if m.enclosing != nil || len(call.keywords) > 0 || len(call.values) > len(key.arguments) {
		return key, false
	}
	for i, value := range call.values {
		switch value.(type) {
		case nil, bool, int64, string:
			key.arguments[i] = value
		default:
			return key, false
		}
	}
	return key, true
}

func (m *Macro) callOrRecall(call Call) any {
	r := call.run
	key, ok := m.keyOf(call)
	if !ok || r.memoizer == nil {
		return m.call(call)
	}
	memo := r.memoizer.Memo()
	memo.lock.Lock()
	known, ok := memo.results[key]
	memo.lock.Unlock()
	if ok {
		r.step(known.steps)
		r.reserve(known.bytes)
		value, _ := deepCopy(known.value)
		return value
	}
	before := *r
	value := m.call(call)
	if r.variations == before.variations {
		if kept, ok := deepCopy(value); ok {
			memo.store(key, memoized{kept, r.steps - before.steps, r.bytes - before.bytes})
		}
	}
	return value
}

func (m *Memo) store(key memoKey, result memoized) {
	const bytesPerEntry, bytesPerStep = 200, 16
	size := bytesPerEntry + result.bytes + bytesPerStep*result.steps
	for _, argument := range key.arguments {
		text, _ := argument.(string)
		size += len(text)
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.size += size; m.results == nil || m.size > maxMemoSize {
		m.results, m.size = map[memoKey]memoized{}, size
	}
	m.results[key] = result
}

// deepCopy gives each caller lists and dictionaries of its own, since it may change them.
// It fails for a value with other state in it, such as a namespace.
func deepCopy(value any) (any, bool) {
	if _, isText := value.(string); isText {
		return value, true
	}
	c := copier{copies: map[any]any{}}
	value = c.copy(value, 0)
	return value, !c.failed
}

type copier struct {
	copies map[any]any // so that what appears twice in the value is still one thing in its copy
	failed bool
}

func (c *copier) copy(value any, depth int) any {
	var copied any
	var items []any
	switch original := value.(type) {
	case nil, bool, int64, float64, string:
		return value
	case *Macro:
		c.failed = c.failed || original.enclosing != nil
		return value
	case *List:
		if known, ok := c.copies[value]; ok {
			return known
		}
		items = slices.Clone(original.Items)
		copied, c.failed = &List{Items: items, tuple: original.tuple}, c.failed || original.Attrs != nil
	case *Dict:
		if known, ok := c.copies[value]; ok {
			return known
		}
		dict := original.clone()
		copied, items = dict, dict.values
	}
	if c.failed = c.failed || copied == nil || depth > maxCallDepth; c.failed {
		return nil
	}
	c.copies[value] = copied
	for i, item := range items {
		items[i] = c.copy(item, depth+1)
	}
	return copied
}

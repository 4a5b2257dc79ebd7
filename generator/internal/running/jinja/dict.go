package jinja

import (
	"maps"
	"slices"
)

// Dict is a dictionary that keeps its keys in the order they were added.
type Dict struct {
	keys, values []any
	positions    map[any]int // of the keys, once there are more than maxScannedKeys
}

// Up to this many keys, scanning them costs less than building a map.
const maxScannedKeys = 48

// NewDict returns a dictionary of alternating keys and values.
func NewDict(pairs ...any) *Dict {
	count := len(pairs) / 2
	both := make([]any, 2*count)
	dict := &Dict{keys: both[:0:count], values: both[count:count]}
	for i := 0; i < len(pairs); i += 2 {
		dict.Set(pairs[i], pairs[i+1])
	}
	return dict
}

// Keys returns the keys in order.
func (d *Dict) Keys() []any { return d.keys }

// Get returns a key's value.
func (d *Dict) Get(key any) (any, bool) {
	if position := d.position(key); position >= 0 {
		return d.values[position], true
	}
	return nil, false
}

// at returns the value of a key that is known to be there.
func (d *Dict) at(key any) any { return d.values[d.position(key)] }

// Set adds a key or replaces its value.
func (d *Dict) Set(key, value any) {
	if position := d.position(key); position >= 0 {
		d.values[position] = value
		return
	}
	d.keys, d.values = append(d.keys, key), append(d.values, value)
	if len(d.keys) > maxScannedKeys {
		if d.positions == nil {
			d.positions = map[any]int{}
		}
		for position := len(d.positions); position < len(d.keys); position++ {
			d.positions[d.keys[position]] = position
		}
	}
}

// position returns -1 for a key that is not there.
func (d *Dict) position(key any) int {
	name, isName := hashable(key).(string)
	switch {
	case d.positions != nil:
		if position, ok := d.positions[key]; ok {
			return position
		}
		return -1
	case isName:
		for position, other := range d.keys {
			if text, ok := other.(string); ok && text == name {
				return position
			}
		}
		return -1
	}
	return slices.Index(d.keys, key)
}

// clone shares the keys, which are only ever appended to.
func (d *Dict) clone() *Dict {
	return &Dict{keys: slices.Clip(d.keys), values: slices.Clone(d.values), positions: maps.Clone(d.positions)}
}

func hashable(key any) any {
	switch key.(type) {
	case nil, string, int64:
	default:
		fail("%s is not supported as a key", kind(key))
	}
	return key
}

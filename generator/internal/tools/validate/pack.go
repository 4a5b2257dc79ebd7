package validate

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/rowrules"
	"github.com/tidemark-dev/tidemark/generator/internal/reading/typed"
)

// version is what is remembered of a row: its key, arrival, whether it is a
// delete marker, and the values of packer.fields.
type version struct {
	rowrules.Row
	line        int
	last        time.Time // the latest arrival among it and the copies that it beat
	quarantined bool
}

// packer turns a version into a short string and back.
type packer struct {
	c      *contract.Contract
	rules  *rowrules.Rules
	fields []int
	buffer []byte
}

const (
	flagDelete = 1 << iota
	flagQuarantined
)

// newPacker keeps only the values that can change the report. Of two copies
// with one sequence and arrival, it matters which wins only if they differ in
// grain.unique, so the field order is needed just that far.
func newPacker(c *contract.Contract, rules *rowrules.Rules) packer {
	deciding := 0
	for i, f := range c.Fields {
		if slices.Contains(c.Grain.Unique, f) {
			deciding = i + 1
		}
	}
	p := packer{c: c, rules: rules}
	for i, f := range c.Fields {
		orders := i < deciding && f.Type != contract.JSON && !slices.Contains(c.Grain.Key, f)
		if orders || slices.Contains(c.Delivery.Sequence, f) || slices.Contains(c.Grain.Unique, f) {
			p.fields = append(p.fields, i)
		}
	}
	return p
}

func (p *packer) pack(v *version) string {
	var flags byte
	if v.Delete {
		flags |= flagDelete
	}
	if v.quarantined {
		flags |= flagQuarantined
	}
	out := appendText(append(p.buffer[:0], flags), v.Key)
	out = binary.AppendVarint(out, v.Arrival.UnixMicro())
	out = binary.AppendVarint(out, v.last.UnixMicro()-v.Arrival.UnixMicro())
	out = binary.AppendVarint(out, int64(v.line))
	for _, i := range p.fields {
		out = appendValue(out, v.Values[i])
	}
	p.buffer = out
	return string(out)
}

func appendText(out []byte, text string) []byte {
	return append(binary.AppendVarint(out, int64(len(text))), text...)
}

// appendValue writes a value as text, whose length is -1 for a null. A time, whose text is
// long, and a float, whose text may not be read back, are an empty text and then a number.
func appendValue(out []byte, value contract.Value) []byte {
	switch v := value.(type) {
	case nil:
		return binary.AppendVarint(out, -1)
	case float64:
		return binary.AppendVarint(appendText(out, ""), int64(math.Float64bits(v)))
	case time.Time:
		return binary.AppendVarint(appendText(out, ""), v.UnixMicro())
	}
	return appendText(out, typed.Text(value))
}

// cursor reads a packed version from left to right.
type cursor string

func (c *cursor) number() int64 {
	n, size := binary.Varint([]byte((*c)[:min(len(*c), binary.MaxVarintLen64)]))
	*c = (*c)[size:]
	return n
}

func (c *cursor) text(length int64) string {
	text := (*c)[:length]
	*c = (*c)[length:]
	return string(text)
}

func (c *cursor) value(t contract.Type) contract.Value {
	length := c.number()
	switch {
	case length < 0:
		return nil
	case t == contract.Float:
		return math.Float64frombits(uint64(c.number()))
	case t == contract.Timestamp:
		return time.UnixMicro(c.number()).UTC()
	}
	value, _ := typed.ReadText(t, c.text(length), nil) // it was a value of this type
	return value
}

func isQuarantined(packed string) bool { return packed[0]&flagQuarantined != 0 }

// splitKey returns the key, and a cursor at the arrival.
func splitKey(packed string) (string, cursor) {
	c := cursor(packed[1:])
	key := c.text(c.number())
	return key, c
}

func keyOf(packed string) string {
	key, _ := splitKey(packed)
	return key
}

func (p *packer) arrivalDate(packed string) contract.Day {
	_, c := splitKey(packed)
	return typed.DateIn(time.UnixMicro(c.number()), p.c.Time.Zone)
}

func (p *packer) unpack(packed string) *version {
	v := &version{quarantined: isQuarantined(packed)}
	var c cursor
	v.Key, c = splitKey(packed)
	v.Delete = packed[0]&flagDelete != 0
	arrival := c.number()
	v.Arrival, v.last = time.UnixMicro(arrival), time.UnixMicro(arrival+c.number())
	v.ArrivalDate = typed.DateIn(v.Arrival, p.c.Time.Zone)
	v.line = int(c.number())
	v.Values = make([]contract.Value, len(p.c.Fields))
	for _, i := range p.fields {
		v.Values[i] = c.value(p.c.Fields[i].Type)
	}
	return v
}

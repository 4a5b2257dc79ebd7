package generate

import (
	"slices"
	"strconv"
	"time"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// field is how SQL gets from a field's raw value to its typed one.
type field struct {
	*contract.Field
	// handle names the field within bookkeeping columns, which are never quoted.
	handle string
}

func handleOf(name string, index int) string {
	const longest = 40 // leaves room for prefixes within Postgres's 63 bytes
	if plainName.MatchString(name) && len(name) <= longest {
		return name
	}
	return strconv.Itoa(index + 1)
}

func (f field) typed() term { return column(f.Name) }

// step is the column in which one step of reading leaves its result.
func (f field) step(name string) term { return plain("_" + name + "_" + f.handle) }

func (f field) raw() term { return f.step("raw") }

// isText reports whether the raw value is text that has to be parsed.
func (f field) isText() bool { return f.AsText || f.Origin.InPayload }

// storedType is the type of the source column that holds the raw value.
func (f field) storedType() string {
	switch {
	case f.isText():
		return "string"
	case f.Epoch != 0:
		return "integer"
	case f.Zone != nil:
		return "datetime"
	}
	return string(f.Type)
}

// sqlType is the type of a typed value: JSON stays text, which compares.
func sqlType(t contract.Type) string {
	if t == contract.JSON {
		return "string"
	}
	return string(t)
}

func (f field) origins() []contract.Origin {
	if f.RenamedFrom == nil {
		return []contract.Origin{f.Origin}
	}
	return []contract.Origin{f.Origin, f.RenamedFrom.Origin}
}

// stored is the value as the source holds it, outside any payload.
func (f field) stored(origin contract.Origin) term {
	value := column(origin.Path[0])
	if len(origin.Path) > 1 {
		value = call("member", value.Arg(), jinjaList(origin.Path[1:]), jinjaString(f.storedType()))
	}
	if f.storedType() == "json" {
		return call("json_as_text", value.Arg())
	}
	return value
}

// checksumInput is the stored value in a form whose text depends on no setting.
func (f field) checksumInput(origin contract.Origin) term {
	switch f.storedType() {
	case "timestamp", "datetime":
		return call("column_micros", f.stored(origin).Arg())
	case "date":
		return call("date_text", f.stored(origin).Arg())
	case "float":
		return call("float_text", f.stored(origin).Arg())
	}
	return f.stored(origin)
}

func (f field) rawAt(origin contract.Origin) string {
	switch {
	case origin.InPayload:
		return applied("nullif", call("json_text", "'_document'", jinjaList(origin.Path)).SQL(), "''")
	case f.storedType() == "string":
		return applied("nullif", cast(f.stored(origin), "string").SQL(), "''")
	}
	return f.stored(origin).SQL()
}

func (f field) rawItem(arrivalDate string) string {
	value := f.rawAt(f.Origin)
	if old := f.RenamedFrom; old != nil {
		value = applied("coalesce", value, when(f.rawAt(old.Origin), arrivalDate+" < "+literal(old.Until)))
	}
	return as(value, f.raw().SQL())
}

func (f field) kindItem() string {
	kindAt := func(origin contract.Origin) string {
		return call("json_kind", "'_document'", jinjaList(origin.Path)).SQL()
	}
	kind := kindAt(f.Origin)
	if old := f.RenamedFrom; old != nil {
		kind = whenElse(kindAt(old.Origin), kind, f.rawAt(f.Origin)+" is null")
	}
	return as(kind, f.step("kind").SQL())
}

// rightKind tests that a payload holds the value as the JSON type it should.
func (f field) rightKind() []string {
	kind := f.step("kind").SQL()
	switch {
	case !f.Origin.InPayload:
		return nil
	case f.AsText:
		return []string{kind + " = 'string'"}
	case f.Type == contract.JSON:
		return []string{kind + " in ('object', 'array')"}
	case f.Type == contract.Boolean:
		return []string{kind + " = 'boolean'"}
	case f.Epoch != 0 || slices.Contains([]contract.Type{contract.Integer, contract.Decimal, contract.Float}, f.Type):
		return []string{kind + " = 'number'"}
	}
	return []string{kind + " = 'string'"}
}

// readAs reads the raw value as any type but a timestamp.
func (f field) readAs(t contract.Type) string {
	value := f.raw()
	switch {
	case t == contract.String, t == contract.JSON && !f.AsText:
	case f.isText():
		value = call("parse_"+string(t), value.Arg())
	case t == contract.Boolean:
	default:
		value = call("exact_"+string(t), value.Arg())
	}
	return when(value.SQL(), f.rightKind()...)
}

// clockItems are the numbers that a timestamp is made from, if it needs any.
func (f field) clockItems() []string {
	switch {
	case f.Type != contract.Timestamp:
		return nil
	case f.Epoch != 0:
		return []string{as(f.readAs(contract.Integer), f.step("epoch").SQL())}
	case f.isText():
		return []string{
			as(call("parse_wall", f.raw().Arg()).SQL(), f.step("wall").SQL()),
			as(call("parse_offset", f.raw().Arg()).SQL(), f.step("offset").SQL()),
		}
	case f.Zone != nil:
		return []string{as(call("column_micros", f.raw().Arg()).SQL(), f.step("wall").SQL())}
	}
	return nil
}

var epochUnits = map[time.Duration]string{
	time.Second: "seconds", time.Millisecond: "milliseconds", time.Microsecond: "microseconds",
}

func (f field) typedValue() string {
	if f.Type != contract.Timestamp {
		return f.readAs(f.Type)
	}
	wall, offset := f.step("wall"), f.step("offset")
	withOffset := call("from_epoch", jinjaString(wall.SQL()+" - "+offset.SQL())).SQL()
	switch {
	case f.Epoch != 0:
		return call("from_epoch", f.step("epoch").Arg(), jinjaString(epochUnits[f.Epoch])).SQL()
	case f.Zone == nil && f.isText():
		return withOffset
	case f.Zone == nil:
		return call("instant", f.raw().Arg()).SQL()
	}
	local := call("from_local", wall.Arg(), jinjaString(f.Zone.String())).SQL()
	if f.isText() {
		return whenElse(local, withOffset, offset.SQL()+" is null")
	}
	return local
}

// weight is the field as an amount, read from any value that looks like one.
func (f field) weight() string {
	if f.isText() {
		return "abs(" + call("parse_decimal", f.raw().Arg()).SQL() + ")"
	}
	return "abs(" + call("exact_decimal", f.raw().Arg()).SQL() + ")"
}

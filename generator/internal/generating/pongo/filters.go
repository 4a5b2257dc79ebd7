package pongo

import (
	"fmt"
	"reflect"

	"github.com/flosch/pongo2/v6"
)

// signature is what a filter takes and gives. With no type to give, it gives what it took.
type signature struct{ takes, gives reflect.Type }

var (
	anyType    = reflect.TypeFor[any]()
	boolType   = reflect.TypeFor[bool]()
	intType    = reflect.TypeFor[int]()
	stringType = reflect.TypeFor[string]()
	// loopType has the fields of pongo2's forloop that templates may use.
	loopType = reflect.TypeFor[struct {
		First, Last       bool
		Counter, Counter0 int
	}]()
)

// signatures has every filter that a template may use. It starts with some of pongo2's own.
var signatures = map[string]signature{
	"add":     {takes: anyType},
	"default": {takes: anyType},
	"slice":   {takes: anyType},
	"join":    {anyType, stringType},
	"length":  {anyType, intType},
}

func init() {
	// To pongo2 a named string type equals no literal, and a pointer to 0 is false.
	Filter("string", func(value any) string { return fmt.Sprint(value) })
	register("given", signature{anyType, boolType}, func(value, _ *pongo2.Value) (*pongo2.Value, *pongo2.Error) {
		return pongo2.AsValue(!value.IsNil()), nil
	})
	// forloop|comma follows every item but the last, as does its parameter.
	register("comma", signature{loopType, stringType}, func(loop, after *pongo2.Value) (*pongo2.Value, *pongo2.Error) {
		if reflect.ValueOf(loop.Interface()).Elem().FieldByName("Last").Bool() {
			return pongo2.AsValue(""), nil
		}
		return pongo2.AsValue("," + after.String()), nil
	})
}

// Filter makes a function a filter, which also takes a pointer to its argument.
// pongo2's filters are global, so call it from init.
func Filter[In, Out any](name string, apply func(In) Out) {
	register(name, signature{reflect.TypeFor[In](), reflect.TypeFor[Out]()}, func(value, _ *pongo2.Value) (*pongo2.Value, *pongo2.Error) {
		if in, ok := value.Interface().(In); ok {
			return pongo2.AsValue(apply(in)), nil
		}
		if in, _ := value.Interface().(*In); in != nil {
			return pongo2.AsValue(apply(*in)), nil
		}
		return nil, &pongo2.Error{OrigError: fmt.Errorf("the filter %s cannot take %v", name, value.Interface())}
	})
}

func register(name string, types signature, filter pongo2.FilterFunction) {
	signatures[name] = types
	mustRegister(pongo2.RegisterFilter(name, filter))
}

func mustRegister(err error) {
	if err != nil {
		panic(err) // the name is taken
	}
}

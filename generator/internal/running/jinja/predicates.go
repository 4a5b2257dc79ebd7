package jinja

var tests = map[string]func(value any, call Call) bool{
	"defined":   func(value any, _ Call) bool { return !isA[undefined](value) },
	"undefined": func(value any, _ Call) bool { return isA[undefined](value) },
	"none":      func(value any, _ Call) bool { return value == nil },
	"true":      func(value any, _ Call) bool { return isA[bool](value) && Truth(value) },
	"false":     func(value any, _ Call) bool { return isA[bool](value) && !Truth(value) },
	"boolean":   func(value any, _ Call) bool { return isA[bool](value) },
	"integer":   func(value any, _ Call) bool { return isA[int64](value) },
	"float":     func(value any, _ Call) bool { return isA[float64](value) },
	"number":    func(value any, _ Call) bool { return isA[int64](value) || isA[float64](value) || isA[bool](value) },
	"string":    func(value any, _ Call) bool { return isA[string](value) },
	"mapping":   func(value any, _ Call) bool { return isA[*Dict](value) },
	"sequence":  isIterable,
	"iterable":  isIterable,
	"eq":        comparedBy("=="),
	"equalto":   comparedBy("=="),
	"==":        comparedBy("=="),
	"ne":        comparedBy("!="),
	"lt":        comparedBy("<"),
	"le":        comparedBy("<="),
	"gt":        comparedBy(">"),
	"ge":        comparedBy(">="),
	"in":        comparedBy("in"),
}

func isA[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func isIterable(value any, _ Call) bool {
	return isA[string](value) || isA[*List](value) || isA[*Dict](value)
}

func comparedBy(operator string) func(any, Call) bool {
	return func(value any, call Call) bool {
		return comparisons[operator](call.run, value, call.Bind("other").Any(0))
	}
}

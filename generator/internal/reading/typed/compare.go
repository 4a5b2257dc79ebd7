package typed

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// Compare orders two values of one type: nulls first, strings by their bytes,
// false before true.
func Compare(a, b contract.Value) int {
	if a == nil || b == nil {
		return compareBools(a != nil, b != nil)
	}
	switch a := a.(type) {
	case int64:
		return cmp.Compare(a, b.(int64))
	case decimal.Decimal:
		return a.Cmp(b.(decimal.Decimal))
	case float64:
		return cmp.Compare(a, b.(float64))
	case bool:
		return compareBools(a, b.(bool))
	case contract.Day:
		return cmp.Compare(a, b.(contract.Day))
	case time.Time:
		return a.Compare(b.(time.Time))
	}
	return cmp.Compare(a.(string), b.(string))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// Text spells a value that is not nil. Equal values of a type are spelt alike.
func Text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case int64:
		return strconv.FormatInt(value, 10)
	case float64:
		if value == 0 {
			return "0" // also for -0
		}
		return strconv.FormatFloat(value, 'g', -1, 64)
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(value)
}

// Identity returns a text that is equal exactly for equal lists of values.
func Identity(values ...contract.Value) string {
	id := make([]byte, 0, 64)
	for _, value := range values {
		if value != nil {
			text := Text(value)
			id = append(append(strconv.AppendInt(id, int64(len(text)), 10), ':'), text...)
		}
		id = append(id, ',')
	}
	return string(id)
}

package target

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// Parse reads a value that a warehouse has cast to text. A timestamp comes as microseconds since 1970.
func (kind Type) Parse(text string) (any, error) {
	switch kind {
	case "string", "json":
		return text, nil
	case "integer":
		return strconv.ParseInt(text, 10, 64)
	case "decimal":
		return decimal.NewFromString(text)
	case "float":
		return strconv.ParseFloat(text, 64)
	case "boolean":
		return strconv.ParseBool(text)
	case "date":
		return time.Parse(time.DateOnly, text)
	case "datetime":
		return time.Parse(time.DateTime, strings.Replace(text, "T", " ", 1))
	case "timestamp":
		micros, err := strconv.ParseInt(text, 10, 64)
		return time.UnixMicro(micros).UTC(), err
	}
	return nil, fmt.Errorf("cannot read a column of type %s", kind)
}

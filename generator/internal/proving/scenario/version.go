package scenario

import (
	"fmt"
	"slices"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
	"github.com/tidemark-dev/tidemark/generator/internal/running/target"
)

// Version is one state of a contract, with the dbt files that go with it.
type Version struct {
	Name     string // for messages, such as "the base"
	Contract *contract.Contract
	Files    map[string]string
	// Models lists the models of the files, each after those that it reads.
	Models []string
}

// SharedColumns returns the columns of a source table that every version can
// read. It fails where two of them need different kinds of value in one column.
func SharedColumns(versions ...*Version) (shared []target.Column, err error) {
	for _, version := range versions {
		if shared, err = mergeColumns(shared, Columns(version.Contract, nil)); err != nil {
			return nil, err
		}
	}
	return shared, nil
}

func mergeColumns(columns, others []target.Column) (_ []target.Column, err error) {
	// Each of these can hold what a field of the ones before it accepts.
	numbers := []target.Type{"integer", "decimal", "float"}
	for _, other := range others {
		at := indexOf(columns, other.Name)
		if at < 0 {
			columns = append(columns, other)
			continue
		}
		switch column := &columns[at]; {
		case column.Type == other.Type:
			if column.Members, err = mergeColumns(column.Members, other.Members); err != nil {
				return nil, err
			}
		case slices.Contains(numbers, column.Type) && slices.Contains(numbers, other.Type):
			column.Type = numbers[max(slices.Index(numbers, column.Type), slices.Index(numbers, other.Type))]
		default:
			return nil, fmt.Errorf("the source's column %s would have to change from %s to %s", other.Name, column.Type, other.Type)
		}
	}
	return columns, nil
}

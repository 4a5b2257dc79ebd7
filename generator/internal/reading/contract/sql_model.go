package contract

import (
	"path"
	"slices"
)

// StoredName names the table under a kind: sql model, which is itself a view of it.
func (m *Model) StoredName() string { return m.Name + "_stored" }

// InputModelName names the model of all rows of one input. It is never built, but an
// input with lookups gets its partials, which tell the days that use a changed lookup row.
func (m *Model) InputModelName(input Input) string { return m.Name + "_" + input.Name }

// InternalNames lists the dbt models that are generated beneath a kind: sql model.
func (m *Model) InternalNames() (names []string) {
	if m.Kind != SQL {
		return nil
	}
	for _, input := range m.Inputs {
		if input.Contract != nil && len(input.Contract.Lookups) > 0 {
			names = append(names, m.InputModelName(input)+partialsSuffix)
		}
	}
	return append(names, m.StoredName())
}

// SelectPath returns the path in the project of a kind: sql model's file.
func (c *Contract) SelectPath(m *Model) string { return path.Join(path.Dir(c.File), m.File) }

// WithoutSQL returns the contract without its kind: sql models, and so one whose
// generated files need no other contract's.
func (c *Contract) WithoutSQL() *Contract {
	if len(c.ModelsOfKind(SQL)) == 0 {
		return c
	}
	alone := *c
	alone.Models = slices.DeleteFunc(slices.Clone(c.Models), func(m *Model) bool { return m.Kind == SQL })
	return &alone
}

// Partners lists the other contracts that this one's kind: sql models read.
func (c *Contract) Partners() (partners []*Contract) {
	for _, m := range c.Models {
		for _, input := range m.Inputs {
			if input.Contract != nil && input.Name != c.Name && !slices.Contains(partners, input.Contract) {
				partners = append(partners, input.Contract)
			}
		}
	}
	return partners
}

package generate

import "slices"

// IsCheckedByConservation reports whether that test compares the model's partials with the source.
func (m mart) IsCheckedByConservation() bool { return m.Contract.ConservationChecksPartials(m.Model) }

// CheckedMarts lists the models whose partials this conservation test compares.
func (t test) CheckedMarts() []mart {
	return slices.DeleteFunc(t.Contract.Marts(), func(m mart) bool { return t.ReadsHistory || !m.IsCheckedByConservation() })
}

// SharesCopies reports whether conservation and the tests of copies divide the recent rows between them.
func (t test) SharesCopies() bool { return !t.ReadsHistory && t.Contract.ConservationChecksCopies() }

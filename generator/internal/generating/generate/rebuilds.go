package generate

import "github.com/tidemark-dev/tidemark/generator/internal/reading/contract"

// Rebuilds names the dbt models that need a full refresh, with everything
// downstream of them, when a contract changes from before to after.
func Rebuilds(before, after *contract.Contract) []string {
	intake := after.Relations[contract.Intake].Name
	if before.IntakeFingerprint() != after.IntakeFingerprint() {
		return []string{intake}
	}
	var names []string
	for _, m := range after.Models {
		old := before.Model(m.Name)
		if old == nil || before.ModelFingerprint(old) == after.ModelFingerprint(m) {
			continue
		}
		if after.HasPartials(m) {
			names = append(names, m.PartialsName())
		}
		names = append(names, m.Name)
	}
	return names
}

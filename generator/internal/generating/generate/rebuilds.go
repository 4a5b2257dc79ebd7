package generate

import "github.com/tidemark-dev/tidemark/generator/internal/reading/contract"

// Rebuilds names the dbt models that need a full refresh, with everything downstream
// of them, when a contract changes from before to after. Only a change of meaning does:
// the models catch up with any other by themselves.
func Rebuilds(before, after *contract.Contract) []string {
	if before.Terms().Meaning != after.Terms().Meaning {
		return []string{after.Relations[contract.Intake].Name}
	}
	return nil
}

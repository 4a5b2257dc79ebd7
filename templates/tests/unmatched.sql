-- Returns each recent day with rows that match nothing in the lookup.
<< include "test" . >>

{{ tidemark_test_unmatched(contract, '<< .Lookup.Name >>', ref('<< .Contract.Relation "staging" >>')) }}

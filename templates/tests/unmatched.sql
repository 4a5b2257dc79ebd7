-- Returns each recent day with rows that match nothing in the lookup.
<< test_header(test) >>

{{ tidemark_test_unmatched(contract, '<< test.Lookup.Name >>', ref('<< test.Contract.Staging >>')) }}

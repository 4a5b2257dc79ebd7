-- Returns each recent arrival date with accepted rows that break the rules of a
-- field with on_violation: warn, once for each set of reasons.
<< test_header(test) >>

{{ tidemark_test_warnings(contract) }}

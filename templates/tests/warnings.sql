-- Returns each recent arrival date with accepted rows that break the rules of a
-- field with on_violation: warn, once for each set of reasons.
<< include "test" . >>

{{ tidemark_test_warnings(contract) }}

-- Returns each recent key whose copies differ though the contract gives no
-- reason to prefer one. The same copy always wins, but it may be the wrong one.
<< include "test" . >>

{{ tidemark_test_differing_copies(contract) }}

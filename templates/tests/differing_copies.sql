-- Returns each recent key whose copies differ though the contract gives no
-- reason to prefer one. The same copy always wins, but it may be the wrong one.
<< if .SharesCopies >>
-- It reads only the newest rows. The conservation test reports the others.
<< end >>
<< include "test" . >>

{{ tidemark_test_differing_copies(contract<< if .SharesCopies >>, newest_only=true<< end >>) }}

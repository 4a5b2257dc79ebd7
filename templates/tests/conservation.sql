-- Input = accepted + quarantined + duplicates, against the source's own count
-- and checksum. Returns the arrival dates that do not add up.
<< include "test" . >>

{{ tidemark_test_conservation(contract<< if .ReadsHistory >>, history=true<< end >>) }}

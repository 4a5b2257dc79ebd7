-- Returns each recent arrival date with rows later than time.late_within.
<< include "test" . >>

{{ tidemark_test_lateness(contract, within=<< seconds .Contract.Time.LateWithin >>) }}

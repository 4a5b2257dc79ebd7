-- Returns one row if nothing arrived within time.max_silence of the cutoff.
<< include "test" . >>

{{ tidemark_test_silence(contract, longest=<< seconds .Contract.Time.MaxSilence >>) }}

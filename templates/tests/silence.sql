-- Returns one row if nothing arrived within time.max_silence of the cutoff.
<< test_header(test) >>

{{ tidemark_test_silence(contract, longest=<< test.Contract.Time.MaxSilence|seconds >>) }}

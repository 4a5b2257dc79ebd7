-- Returns each recent arrival date with rows later than time.late_within.
<< test_header(test) >>

{{ tidemark_test_lateness(contract, within=<< test.Contract.Time.LateWithin|seconds >>) }}

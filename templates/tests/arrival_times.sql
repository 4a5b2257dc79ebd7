-- A row with no arrival time is never read, and one stamped in the future
-- waits for that time. Returns how many there are.
<< test_header(test) >>

{{ tidemark_test_arrival_times(contract) }}

-- Returns each day that lags the published rows, as a lookback allows.
<< test_header(test) >>

{{ tidemark_test_stale_days(contract) }}

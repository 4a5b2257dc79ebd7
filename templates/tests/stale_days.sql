-- Returns each day that lags the published rows, as a lookback allows.
<< include "test" . >>

{{ tidemark_test_stale_days(contract) }}

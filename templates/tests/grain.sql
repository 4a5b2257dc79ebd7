-- Returns the values of grain.unique that repeat among accepted rows.
-- Publication is held from the first of them.
<< include "test" . >>

{{ tidemark_test_grain(contract) }}

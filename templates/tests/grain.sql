-- Returns the values of grain.unique that repeat among accepted rows.
-- Publication is held from the first of them.
<< test_header(test) >>

{{ tidemark_test_grain(contract) }}

-- Returns each day that has recently gained or lost a row though it was old
-- enough to be final. Whoever relied on its figure needs to know.
<< test_header(test) >>

{{ tidemark_test_final_days(contract) }}

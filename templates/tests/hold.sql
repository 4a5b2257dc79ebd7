-- Returns one row while publication is held. The models hold by themselves;
-- this test is how a scheduler hears of it.
<< test_header(test) >>

{{ tidemark_test_hold(contract) }}

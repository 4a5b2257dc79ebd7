-- Returns each key that was accepted twice<< if not .ReadsHistory >> among recent rows<< end >>, because a copy
-- came later than delivery.redelivery_within allows. Its row counts twice.
<< include "test" . >>

{{ tidemark_test_repeats(contract<< if .ReadsHistory >>, history=true<< end >>) }}

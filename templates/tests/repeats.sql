-- Returns each key that was accepted twice<< if not .ReadsHistory >> among recent rows<< end >>, because a copy
<< if .Contract.Delivery.SameDay >>
-- is on another day<< if .Contract.Delivery.RedeliveryWithin >> or came too late<< end >>, against what delivery promises. Its row counts twice.
<< else >>
-- came later than delivery.redelivery_within allows. Its row counts twice.
<< end >>
<< if .SharesCopies >>
-- It reads only the newest of them. The conservation test reports the others.
<< end >>
<< include "test" . >>

{{ tidemark_test_repeats(contract<< if .ReadsHistory >>, history=true<< end >><< if .SharesCopies >>, newest_only=true<< end >>) }}

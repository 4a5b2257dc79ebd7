-- Returns each << if .Contract.Source.Payload >>key of a recent payload<< else >>source column<< end >> that the contract does not know.
-- A new one is often the first sign that the grain has changed.
<< include "test" . >>

{{ tidemark_test_unknown_<< if .Contract.Source.Payload >>keys<< else >>columns<< end >>(contract, known=[
    << range .Contract.KnownNames >>
    << text . >>,
    << end >>
]) }}

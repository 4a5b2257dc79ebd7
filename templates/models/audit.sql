-- What became of the rows of each arrival date.
<< include "view" . >>

{{ tidemark_audit(contract) }}

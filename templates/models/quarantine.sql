-- The rejected rows as they came, with every reason.
<< include "view" . >>

{{ tidemark_quarantine(contract) }}

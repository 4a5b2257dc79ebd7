-- The accepted rows, typed.
<< include "view" . >>

{{ tidemark_staging(contract) }}

-- The accepted rows, typed.
<< view_header(contract) >>

{{ tidemark_staging(contract) }}

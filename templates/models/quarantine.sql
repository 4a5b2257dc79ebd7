-- The rejected rows as they came, with every reason.
<< view_header(contract) >>

{{ tidemark_quarantine(contract) }}

-- What became of the rows of each arrival date.
<< view_header(contract) >>

{{ tidemark_audit(contract) }}

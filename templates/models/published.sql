-- The accepted rows as they stood when the hold began. A correction that
-- arrives during a hold leaves the older version in place.
<< view_header(contract) >>

{{ tidemark_published(contract) }}

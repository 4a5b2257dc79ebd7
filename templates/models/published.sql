-- The accepted rows as they stood when the hold began. A correction that
-- arrives during a hold leaves the older version in place.
<< include "view" . >>

{{ tidemark_published(contract) }}

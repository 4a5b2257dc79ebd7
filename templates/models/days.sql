-- Whether each day of each model is stale, held or final. It is worked out
-- when read, so a day turns final without being rewritten.
<< include "view" . >>

{{ tidemark_days(contract) }}
<< range .SQLModels >>

union all

{{ tidemark_sql_days(<< include "sql record" . >>) }}
<< end >>

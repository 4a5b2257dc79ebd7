-- Recomputes each day that has a changed row within its reach. The select is
-- from << .Path >>.
<< include "config" .Table >>
{% set mart = << include "sql record" . >> %}
{% set chosen = tidemark_touched_in_reach(mart.inputs, mart.definition, mart) %}

<< include "sql inputs" . >>

_selected as (

-- noqa: disable=all
<< .Text >>
-- noqa: enable=all

)

{{ tidemark_with_version_rows('_selected', mart, chosen) }}

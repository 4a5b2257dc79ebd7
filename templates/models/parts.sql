<</* Pieces that several models and tests share. */>>

<< define "contract" >>{% set contract = tidemark_contract_<< .Name >>() %}<< end >>

<< define "config" >>
{% do tidemark_config(
    insert_overwrite='<< .Partition >>'
    <<- if .ClusterBy >>,
    cluster_by=<< texts .ClusterBy >>
    <<- end >>
    <<- if .UnlessSet >>,
    unless_set=<< texts .UnlessSet >>
    <<- end >>
    <<- if .IsIntake >>,
    is_intake=true
    <<- end >>
    <<- if .HasOddNames >>,
    odd_names=true
    <<- end >>
    <<- if .SetsUpJSON >>,
    pre_hook="{{ tidemark_setup() }}"
    <<- end >>
    <<- if .LogsHold >>,
    post_hook="{{ tidemark_log_hold() }}"
    <<- end >>
    <<- if .ByRowOn >>,
    by_row=by_row,
    post_hook=[
        "{{ tidemark_clear_gone_rows() }}",
        "{{ tidemark_clear_empty_days('<< .Partition >>') }}"
    ]
    <<- else if .Inherit >>,
    post_hook=[
        "{{ tidemark_clear_empty_days('<< .Partition >>') }}",
        "{{ tidemark_copy_inherited('<< .Partition >>', << include "inheritance" .Inherit >>) }}"
    ]
    <<- else if .ClearsEmptyDays >>,
    post_hook="{{ tidemark_clear_empty_days('<< .Partition >>') }}"
    <<- end >>
) %}
<< end >>

<< define "inheritance" >>tidemark_inheritance('<< .Before >>', << if .Ref >>ref=<< text .Ref >><< else >>source=<< texts .Names >><< end >>)<< end >>

<< define "view" >>
{% do tidemark_view_config() %}
<< include "contract" . >>
<< end >>

<</* The steps from a relation's rows of this run to rows with derived fields. */>>
<< define "input steps" >>
input_rows as (

    select *
    from {{ << .Relation >> }}
    where {{ << .Rows >> }}

),
<< range .Steps >>

<< include "step" . >>

),
<< end >>
<< end >>

<</* A step, up to its closing parenthesis. */>>
<< define "step" >>
<< .Name >> as (

    select
        << if .Lookups >><< .From >>.<< end >>*,
        << include "added columns" .Added >>
    from << .From >>
    << with .Lookups >>
    {{ tidemark_join_lookups(contract, << texts . >>) }}
    << end >>
<< end >>

<< define "added columns" >>
<< range $i, $_ := . >>
<< if .Lookup >>
<< .Lookup.Alias >>.<< column .Name >><< comma $i $ >>
<< else >>
<< lines .SQL >> as << column .Name >><< comma $i $ >>
<< end >>
<< end >>
<< end >>

<< define "from" >>
from << if .Steps >><< .Last >><< else >>{{ << .Relation >> }}<< end >>
<< end >>

<</* A where clause: the rows of this run, unless a step has picked them, and the model's own condition. */>>
<< define "where" >>
<< if .Where >>
where
    << if .Steps >>
    << include "condition" .Where >>
    << else >>
    {{ << .Rows >> }}
    and << include "condition" .Where >>
    << end >>
<< else >>
where {{ << .Rows >> }}
<< end >>
<< end >>

<</* The aggregates that give the parts of a model's measures. */>>
<< define "aggregates" >>
<< range $i, $_ := . >>
<< include "aggregate" . >> as << .Column >><< comma $i $ >>
<< end >>
<< end >>

<< define "aggregate" >>
<< if .NegateWhen >>
sum(case
    when
        << include "counted" .Negated >>
        then -<< include "signed value" . >>
    << if .IsConditional >>
    when
        << include "counted" . >>
        then << include "signed value" . >>
    << else >>
    else << include "signed value" . >>
    << end >>
end)
<< else if .IsConditional >>
<< .Function >>(<< if .IsDistinct >>distinct << end >>case
    when
        << include "counted" . >>
        then << include "measured value" . >>
end)
<< else if .Field >>
<< .Function >>(<< if .IsDistinct >>distinct << end >><< include "measured value" . >>)
<< else >>
count(*)
<< end >>
<< end >>

<< define "counted" >>
<< include "condition" .Where >>
<<- range $i, $flag := .Flags >>
<< if or $i $.Where >>and << end >><< $flag >>
<<- end >>
<< end >>

<< define "measured value" >>
<< if not .Field >>
1
<< else if and (eq .Function "sum") (eq .Field.Type "integer") >>
{{ tidemark_wide(<< (column .Field.Name).Jinja >>) }}
<< else if and (ne .Function "count") (eq .Field.Type "string") >>
{{ tidemark_sortable(<< (column .Field.Name).Jinja >>) }}
<< else >>
<< column .Field.Name >>
<< end >>
<< end >>

<< define "signed value" >><< if eq .Function "count" >>1<< else >><< include "measured value" . >><< end >><< end >>

<</* A part, combined over several of its totals. */>>
<< define "combined" >>
<< if eq .Function "count" "sum" >>
sum(<< .Column >>)
<< else if eq .Field.Type "string" >>
<< .Function >>({{ tidemark_sortable(<< .Column.Jinja >>) }})
<< else >>
<< .Function >>(<< .Column >>)
<< end >>
<< end >>

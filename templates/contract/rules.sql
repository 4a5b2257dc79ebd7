{# Where its values are in the source. #}
{% macro tidemark_raw_values_of_<< .Name >>(feed, arrived) -%}
    << if .Source.Payload >>
    {% set payload = "nullif(" ~ tidemark_uncollated(feed.contract.payload.text) ~ ", '')" -%}
    << end >>
    source_rows as (
        select
            << range .Fields >>
            << if not .Origin.InPayload >>
            << include "raw value" . >> as _raw_<< .Handle >>,
            << end >>
            << end >>
            << if .Source.Payload >>
            {{ payload }} as _payload,
            {{ tidemark_json_document(payload) }} as _document,
            << end >>
            {{ tidemark_arrival_items(feed) }}
        from {{ feed.name }}
        where {{ arrived }}
    << $step := "source_rows" >>
    << if .Source.Payload >>
    ),

    payload_rows as (
        select
            *,
            << range .Fields >>
            << if .Origin.InPayload >>
            << include "raw value" . >> as _raw_<< .Handle >>,
            << include "json kind" . >> as _kind_<< .Handle >>,
            << end >>
            << end >>
            coalesce({{ tidemark_json_kind('_document', []) }} = 'object', false) as _is_object
        from source_rows
    << $step = "payload_rows" >>
    << end >>
    )
{%- endmacro %}

{# Their types. A value that does not fit its type becomes null. #}
{% macro tidemark_types_of_<< .Name >>(feed) -%}
    << with .ClockFields >>
    clock_rows as (
        select
            *
            <<- range . >>,
            << include "clock items" . >>
            <<- end >>
        from << $step >>
    ),

    << $step = "clock_rows" >>
    << end >>
    << with .RoundedColumns >>
    digit_rows as (
        select
            *
            <<- range . >>,
            {{ tidemark_number_text('_raw_<< .Handle >>') }} as _digits_<< .Handle >>
            <<- end >>
        from << $step >>
    ),

    << $step = "digit_rows" >>
    << end >>
    << with .RoundedFields >>
    rounded_rows as (
        select
            *
            <<- range . >>,
            {{ tidemark_round('_<< if .IsText >>raw<< else >>digits<< end >>_<< .Handle >>', << .Round >>) }} as _rounded_<< .Handle >>
            <<- end >>
        from << $step >>
    ),

    << $step = "rounded_rows" >>
    << end >>
    typed_rows as (
        select
            *
            <<- range .Fields >>,
            << include "typed value" . >> as << column .Name >>
            <<- end >>
            <<- with .AmountField >>,
            abs({{ << include "amount" . >> }}) as _amount
            <<- end >>
        from << $step >>
    )
{%- endmacro %}

{# Their rules. #}
{% macro tidemark_rules_of_<< .Name >>(feed) -%}
    << $step = "typed_rows" >>
    << with .Delivery.DeleteWhen >>
    marked_rows as (
        select
            *,
            coalesce(<< include "condition" . >>, false) as _is_delete
        from typed_rows
    ),

    << $step = "marked_rows" >>
    << end >>
    -- Each broken rule adds its reason, in sorted order.
    checked_rows as (
        select
            *,
            << if .HasWarnings >>
            << include "reasons" .Warnings >> as _warnings,
            << end >>
            << include "reasons" .Reasons >> as _reasons
        from << $step >>
    )
{%- endmacro %}
<</* Many reasons are joined in groups, because the time to plan one chain of ||
grows with the square of its length. */>>
<< define "reasons" >>
nullif(substr(''
    << range groups . >>
    << if eq (len .) (len $) >>
    << include "reason chain" . >>
    << else >>
    || (''
        << include "reason chain" . >>
    )
    << end >>
    << end >>
, 2), '')
<< end >>
<< define "reason chain" >>
<< range . >>
|| << include "reason" . >>
<< end >>
<< end >>
<< define "reason" >>
<< if eq (len .Checks) 1 >>
case when << include "check" (index .Checks 0) >> then << literal (print "," .Name) >> else '' end
<< else >>
case
    when
        << range $i, $_ := .Checks >>
        << if $i >>or << end >><< include "check" . >>
        << end >>
        then << literal (print "," .Name) >>
    else ''
end
<< end >>
<< end >>
<< define "check" >>
<< include .Name .Field >>
<<- if .UnlessDeleted >> and not _is_delete<< end >>
<<- with .Since >> and _arrival_date >= date '<< . >>'<< end >>
<< end >>

{# The source's rows, each with its arrival as an instant. #}
{% macro tidemark_arrivals_of_<< .Name >>(feed, cutoff_day) -%}
    << if eq .ArrivalForm "event" >>
    {% set rows -%}
        << include "event rows" .EventAlone >>
    {%- endset -%}
    {{ tidemark_event_arrivals(feed, rows, cutoff_day) }}
    << else if .Time.ArrivalEpoch >>
    {{ tidemark_epoch_<< if .Time.ArrivalAsText >>text_<< end >>arrivals(feed, '<< epochUnit .Time.ArrivalEpoch >>') }}
    << else >>
    {{ tidemark_<< .ArrivalForm >>_arrivals(feed) }}
    << end >>
{%- endmacro %}
<< define "event rows" >>
(
    select *, << include "typed value" . >> as _event
    from (
        select
            *
            <<- if .HasClock >>,
            << include "clock items" . >>
            <<- end >>
        from (
            select
                *,
                << if .Origin.InPayload >>
                << include "json kind" . >> as _kind_<< .Handle >>,
                << end >>
                << include "raw value" . >> as _raw_<< .Handle >>
            << if .Origin.InPayload >>
            from {{ tidemark_with_column(
                feed.name, tidemark_json_document("nullif(" ~ tidemark_uncollated(feed.contract.payload.text) ~ ", '')"), '_document'
            ) }}
            << else >>
            from {{ feed.name }}
            << end >>
        ) as _with_raw_event
    ) as _with_clock
) as _with_event
<< end >>

{# The source's rows, each with its arrival as an instant. #}
{% macro tidemark_arrivals_of_<< contract.Name >>(feed, cutoff_day) -%}
    <% if contract.ArrivalForm == "event" %>
    {% set rows -%}
        << event_rows(contract.EventAlone) >>
    {%- endset -%}
    {{ tidemark_event_arrivals(feed, rows, cutoff_day) }}
    <% elif contract.Time.ArrivalEpoch %>
    {{ tidemark_epoch_<% if contract.Time.ArrivalAsText %>text_<% endif %>arrivals(feed, '<< contract.Time.ArrivalEpoch|epoch_unit >>') }}
    <% else %>
    {{ tidemark_<< contract.ArrivalForm >>_arrivals(feed) }}
    <% endif %>
{%- endmacro %}

{# What is needed to read a source by arrival. Durations are in seconds.
   max_offset is the furthest that the zone is ever ahead of UTC. #}
{% macro tidemark_source(
    relation, arrival, zone, max_offset,
    partition=none, partition_type='timestamp', partition_within=0
) %}
    {% if execute and relation.is_cte %}
        {% do exceptions.raise_compiler_error(
            'source.ref names an ephemeral model, which cannot be queried.'
            ~ ' Materialize it as a view.'
        ) %}
    {% endif %}
    {# render() keeps --empty and --sample from passing for missing rows. #}
    {{ return({
        'relation': relation,
        'name': relation.render(),
        'arrival': arrival,
        'is_datetime': tidemark_is_datetime(relation, arrival),
        'arrived_at': tidemark_instant(arrival),
        'arrival_date': tidemark_local_date(tidemark_instant(arrival), zone),
        'zone': zone,
        'max_offset': max_offset * 1000000,
        'partition': partition,
        'partition_is_datetime': partition is not none and tidemark_is_datetime(relation, partition),
        'partition_type': partition_type,
        'partition_within': partition_within * 1000000
    }) }}
{% endmacro %}

{# The source's rows that arrived from one time and before another. #}
{% macro tidemark_arrived_between(events, start, end) -%}
    {{ events.arrival }} >= {{ tidemark_bound(tidemark_iso_time(start), events.is_datetime) }}
    and {{ events.arrival }} < {{ tidemark_bound(tidemark_iso_time(end), events.is_datetime) }}
    {%- if events.partition is not none %}
    and {{ tidemark_partitions_between(events, start, end) }}
    {%- endif %}
{%- endmacro %}

{# Streamed rows have no partition yet. A date column may be in any zone. #}
{% macro tidemark_partitions_between(events, start, end) -%}
    {% set low = start - events.partition_within -%}
    {% set high = end + events.partition_within -%}
    ({{ events.partition }} is null or
    {%- if events.partition_type == 'date' %} {{ tidemark_between(
        events.partition, low // 86400000000 - 1, high // 86400000000 + 1
    ) }}
    {%- else %} {{ events.partition }}
        between {{ tidemark_bound(tidemark_iso_time(low), events.partition_is_datetime) }}
        and {{ tidemark_bound(tidemark_iso_time(high), events.partition_is_datetime) }}
    {%- endif %})
{%- endmacro %}

{# The source's rows from the start of an arrival date up to a cutoff. #}
{% macro tidemark_arrived(events, first_day, cutoff) -%}
    {{ tidemark_arrived_between(
        events, first_day * 86400000000 - events.max_offset, cutoff + 1
    ) }}
    and {{ events.arrival_date }} >= {{ tidemark_date(first_day) }}
{%- endmacro %}

{# The relation's columns that are not among these lower-case names. #}
{% macro tidemark_other_columns(relation, known) %}
    {% set found = namespace(names=[]) %}
    {% if execute %}
        {% for column in adapter.get_columns_in_relation(relation) %}
            {% if (column.name | lower) not in known %}
                {% set found.names = found.names + [column.name] %}
            {% endif %}
        {% endfor %}
    {% endif %}
    {{ return(found.names) }}
{% endmacro %}

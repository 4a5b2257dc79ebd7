{# Where a run stops reading, and where the next one starts. #}

{# The cutoff, its date, and the last expired date. The warehouse works the
   dates out, so that they agree with those of the rows. #}
{% macro tidemark_cutoff(contract, previous) %}
    {% set now = tidemark_now() - contract.safety * 1000000 %}
    {% if previous %}
        {% do tidemark_guard_cutoff(previous.cutoff) %}
    {% endif %}
    {% set cutoff = [now, previous.cutoff] | max if previous else now %}
    {% set kept_for = contract.retention - contract.safety if contract.retention else 0 %}
    {% set days = tidemark_local_days('clock', [cutoff, cutoff - kept_for * 1000000], contract.zone) %}
    {{ return({
        'cutoff': cutoff,
        'day': days[0],
        'expired': days[1] if contract.retention else tidemark_earliest_day() - 1
    }) }}
{% endmacro %}

{% macro tidemark_local_days(name, times, zone) %}
    {% set sql -%}
        select
            {%- for time in times %}
            {{ tidemark_day_number(tidemark_local_date(tidemark_time(time), zone)) }} as day_{{ loop.index }}{{ ',' if not loop.last else '' }}
            {%- endfor %}
    {%- endset %}
    {{ return(tidemark_query(name, sql)[0] | map('int') | list) }}
{% endmacro %}

{# The time up to which every row of the source has been read, and its date.
   That is the last cutoff, unless the source may have been short of it: a model
   is only as fresh as its last build. Then it is the latest row that was read.
   The search widens in steps, since that row is nearly always on the last date. #}
{% macro tidemark_watermark(previous) %}
    {% if not previous.may_lag %}
        {{ return({'day': previous.cutoff_day, 'time': previous.cutoff}) }}
    {% endif %}
    {% for days in [0, 2, 30, previous.cutoff_day - previous.floor] %}
        {% set sql -%}
            select
                {{ tidemark_day_number('max(_arrival_date)') }} as day_number,
                {{ tidemark_cast(tidemark_micros('max(_arrived_at)'), 'string') }} as micros
            from {{ this }}
            where
                {{ tidemark_between('_arrival_date', previous.cutoff_day - days, previous.cutoff_day) }}
                and _arrived_at is not null
            having count(*) > 0
        {%- endset %}
        {% for row in tidemark_query('latest arrival', sql) %}
            {{ return({'day': row[0] | int, 'time': row[1] | int}) }}
        {% endfor %}
    {% endfor %}
    {{ return({'day': previous.floor, 'time': none}) }}
{% endmacro %}

{# The arrival dates in a range whose count or checksum differs from the source's. #}
{% macro tidemark_recheck(feed, first_day, last_day) %}
    {% if first_day > last_day %}
        {{ return([]) }}
    {% endif %}
    {% set sql -%}
        select {{ tidemark_day_number('_arrival_date') }} as day_number
        from (
            select
                {{ feed.arrival_date }} as _arrival_date,
                1 as side,
                {{ tidemark_row_checksum(feed) }} as _checksum
            from {{ feed.name }}
            where {{ tidemark_arrived_since(feed, first_day, (last_day + 2) * tidemark_day_length()) }}
            union all
            select _arrival_date, -1 as side, _checksum
            from {{ this }}
            where {{ tidemark_between('_arrival_date', first_day, last_day) }} and _checksum is not null
        ) as both_sides
        where _arrival_date <= {{ tidemark_date(last_day) }}
        group by _arrival_date
        having sum(side) != 0 or sum({{ tidemark_wide('side * _checksum') }}) != 0
        order by 1
    {%- endset %}
    {{ return(tidemark_query('recheck', sql) | map('first') | map('int') | list) }}
{% endmacro %}

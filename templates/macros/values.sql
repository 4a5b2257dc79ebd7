{# Reading raw values. Each macro gives null for a value that does not fit, and
   no value makes it fail. Text is cast only after a pattern has vouched for
   it, so every warehouse accepts exactly the same forms. #}

{% macro tidemark_cast(value, type) -%}
    cast({{ value }} as {{ tidemark_type(type) }})
{%- endmacro %}

{% macro tidemark_exact_integer(number) -%}
    {% set converted = tidemark_try_number(number, 'integer') -%}
    case when {{ converted }} = {{ number }} then {{ converted }} end
{%- endmacro %}

{% macro tidemark_exact_decimal(number) -%}
    {% set converted = tidemark_try_number(number, 'decimal') -%}
    case
        when
            {{ converted }} = {{ number }}
            and abs({{ converted }}) < 1000000000000000000
            then {{ converted }}
    end
{%- endmacro %}

{% macro tidemark_exact_float(number) -%}
    {% set converted = tidemark_cast(number, 'float') -%}
    case when abs({{ converted }}) <= 1.7976931348623157e308 then {{ converted }} end
{%- endmacro %}

{% macro tidemark_exact_date(date) -%}
    case when cast({{ date }} as date) = {{ date }} then cast({{ date }} as date) end
{%- endmacro %}

{% macro tidemark_parse_integer(text) -%}
    case
        when {{ tidemark_matches(text, '[+-]?0*[0-9]{1,19}') }}
            then {{ tidemark_try_number(tidemark_from_text(text, 'whole'), 'integer') }}
    end
{%- endmacro %}

{% macro tidemark_parse_decimal(text) -%}
    case
        when {{ tidemark_matches(text, '[+-]?0*[0-9]{1,18}([.][0-9]{1,9}0*)?') }}
            then {{ tidemark_from_text(text, 'decimal') }}
    end
{%- endmacro %}

{% macro tidemark_parse_float(text) -%}
    {% set pattern = '[+-]?[0-9]{1,40}([.][0-9]{1,40})?'
        ~ '([eE][+-]?0*(1?[0-9]?[0-9]|2[0-4][0-9]))?' -%}
    case
        when {{ tidemark_matches(text, pattern) }}
            then {{ tidemark_from_text(text, 'float') }}
    end
{%- endmacro %}

{% macro tidemark_parse_boolean(text) -%}
    case lower({{ text }}) when 'true' then true when 'false' then false end
{%- endmacro %}

{% macro tidemark_parse_json(text) -%}
    case
        when {{ tidemark_json_kind('(' ~ tidemark_json_document(text) ~ ')', []) }}
            in ('object', 'array')
            then {{ text }}
    end
{%- endmacro %}

{# Whether text is a real date, leap years included, followed by a pattern. #}
{% macro tidemark_starts_with_date(text, rest) -%}
    {% set date = '([0-9]{4}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])'
        ~ '|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)'
        ~ '|([0-9]{2}(0[48]|[2468][048]|[13579][26])'
        ~ '|([02468][048]|[13579][26])00)-02-29)' -%}
    {{ tidemark_matches(text, date ~ rest) }} and substr({{ text }}, 1, 4) != '0000'
{%- endmacro %}

{% macro tidemark_parse_date(text) -%}
    case
        when {{ tidemark_starts_with_date(text, '') }}
            then {{ tidemark_from_text(text, 'date') }}
    end
{%- endmacro %}

{% macro tidemark_digits(text, start, length) -%}
    {{ tidemark_from_text(
        'substr(' ~ text ~ ', ' ~ start ~ ', ' ~ length ~ ')', 'integer'
    ) }}
{%- endmacro %}

{# The microseconds that timestamp text shows on its own clock. #}
{% macro tidemark_parse_wall(text) -%}
    {% set clock = '[T ]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]([.][0-9]{1,9})?'
        ~ '(Z| UTC|[+-]([01][0-9]|2[0-3])(:?[0-5][0-9])?)?' -%}
    {% set date = tidemark_from_text('substr(' ~ text ~ ', 1, 10)', 'date') -%}
    {% set fraction = tidemark_extract(text, '[.]([0-9]+)') ~ " || '000000'" -%}
    case
        when {{ tidemark_starts_with_date(text, clock) }}
            then (
                {{ tidemark_day_number(date) }} * 86400
                + {{ tidemark_digits(text, 12, 2) }} * 3600
                + {{ tidemark_digits(text, 15, 2) }} * 60
                + {{ tidemark_digits(text, 18, 2) }}
            ) * 1000000
            + {{ tidemark_digits(fraction, 1, 6) }}
    end
{%- endmacro %}

{# The microseconds by which that clock is ahead of UTC, if the text says. #}
{% macro tidemark_parse_offset(text) -%}
    {% set digits = 'replace(' ~ tidemark_extract(text, '[+-]([0-9:]+)$')
        ~ ", ':', '') || '00'" -%}
    case
        when {{ tidemark_matches(text, '.*(Z| UTC)') }} then 0
        when {{ tidemark_matches(text, '.{19,}[+-][0-9]{2}(:?[0-9]{2})?') }}
            then (
                {{ tidemark_digits(digits, 1, 2) }} * 60
                + {{ tidemark_digits(digits, 3, 2) }}
            ) * case when {{ text }} like '%+%' then 60000000 else -60000000 end
    end
{%- endmacro %}

{# The instant of a wall clock in a zone, in the years 1900 to 9998. #}
{% macro tidemark_from_local(wall, zone) -%}
    case
        when {{ wall }} between -2208988800000000 and 253370764799999999
            then {{ tidemark_from_micros(tidemark_local_micros(wall, zone)) }}
    end
{%- endmacro %}

{# The instant of a count of units since 1970, in the years 1 to 9999. #}
{% macro tidemark_from_epoch(count, unit='microseconds') -%}
    {% set zeros = {'seconds': '', 'milliseconds': '000', 'microseconds': '000000'} -%}
    {% set factors = {'seconds': ' * 1000000', 'milliseconds': ' * 1000', 'microseconds': ''} -%}
    case
        when {{ count }} >= -62135596800{{ zeros[unit] }} and {{ count }} < 253402300800{{ zeros[unit] }}
            then {{ tidemark_from_micros(count ~ factors[unit]) }}
    end
{%- endmacro %}

{# A row's checksum. Lengths keep ('7', '12') apart from ('71', '2'), and the
   definition makes rows differ that were judged by other rules. #}
{% macro tidemark_checksum(definition, values) -%}
    {% set text -%}
        '{{ definition }}'
        {%- for value in values %}
        {%- set part = tidemark_cast(value, 'string') %}
        || coalesce({{ tidemark_cast('length(' ~ part ~ ')', 'string') }} || ':' || {{ part }}, '-')
        {%- endfor %}
    {%- endset -%}
    {{ tidemark_hash(text) }}
{%- endmacro %}

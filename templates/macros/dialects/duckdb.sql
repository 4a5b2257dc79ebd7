{# DuckDB's side of the macros in tidemark_dialect.sql. #}

{% macro duckdb__tidemark_type(name) %}
    {% set types = {
        'string': 'varchar',
        'integer': 'bigint',
        'whole': 'decimal(38, 0)',
        'decimal': 'decimal(38, 9)',
        'float': 'double',
        'boolean': 'boolean',
        'date': 'date',
        'timestamp': 'timestamptz'
    } %}
    {{ return(types[name]) }}
{% endmacro %}

{% macro duckdb__tidemark_quote(name) -%}
    "{{ name }}"
{%- endmacro %}

{% macro duckdb__tidemark_text(value) %}
    {% set quoted = "'" ~ value.replace("'", "''") ~ "'" %}
    {% set one_line = quoted
        .replace('\n', "' || chr(10) || '")
        .replace('\r', "' || chr(13) || '") %}
    {% if one_line == quoted %}
        {{ return(quoted) }}
    {% endif %}
    {{ return('(' ~ one_line ~ ')') }}
{% endmacro %}

{% macro duckdb__tidemark_sortable(text) -%}
    {{ text }} collate "binary"
{%- endmacro %}

{% macro duckdb__tidemark_matches(text, pattern) -%}
    regexp_full_match({{ text }}, {{ tidemark_text(pattern) }})
{%- endmacro %}

{% macro duckdb__tidemark_extract(text, pattern) -%}
    regexp_extract({{ text }}, {{ tidemark_text(pattern) }}, 1)
{%- endmacro %}

{% macro duckdb__tidemark_from_text(text, type) -%}
    try_cast({{ text }} as {{ tidemark_type(type) }})
{%- endmacro %}

{% macro duckdb__tidemark_try_number(number, type) -%}
    try_cast({{ number }} as {{ tidemark_type(type) }})
{%- endmacro %}

{# Dividing decimals gives a float, so this divides whole billionths. #}
{% macro duckdb__tidemark_average(total, count) -%}
    cast(sign({{ total }}) * ((2 * cast(replace(
        cast(cast(abs({{ total }}) as decimal(38, 9)) as varchar), '.', ''
    ) as hugeint) + {{ count }}) // (2 * cast({{ count }} as hugeint)))
    as decimal(38, 0)) * 0.000000001
{%- endmacro %}

{% macro duckdb__tidemark_md5(text) -%}
    md5({{ text }})
{%- endmacro %}

{% macro duckdb__tidemark_hash(text) -%}
    cast('0x' || left(md5({{ text }}), 14) as bigint)
{%- endmacro %}

{% macro duckdb__tidemark_member(column, path, type) -%}
    ({{ column }})."{{ path | join('"."') }}"
{%- endmacro %}

{% macro duckdb__tidemark_timestamp(utc) -%}
    timestamptz '{{ utc }}+00'
{%- endmacro %}

{% macro duckdb__tidemark_bound(utc) -%}
    '{{ utc }}+00'
{%- endmacro %}

{% macro duckdb__tidemark_instant(column) -%}
    {{ tidemark_from_epoch(tidemark_micros(column)) }}
{%- endmacro %}

{% macro duckdb__tidemark_micros(time) -%}
    epoch_us({{ time }})
{%- endmacro %}

{% macro duckdb__tidemark_from_micros(micros) -%}
    make_timestamptz(cast({{ micros }} as bigint))
{%- endmacro %}

{# DuckDB takes the later instant of a repeated hour. The offset of a day
   before is tried first, and used if it shows the same wall clock. #}
{% macro duckdb__tidemark_local_micros(wall, zone) -%}
    {% set earlier -%}
        epoch_us(timezone('{{ zone }}', make_timestamp({{ wall }} - 86400000000)))
        + 86400000000
    {%- endset -%}
    case
        when epoch_us(timezone('{{ zone }}', make_timestamptz({{ earlier }})))
            = {{ wall }} then {{ earlier }}
        else epoch_us(timezone('{{ zone }}', make_timestamp({{ wall }})))
    end
{%- endmacro %}

{% macro duckdb__tidemark_local_date(time, zone) -%}
    cast(timezone('{{ zone }}', {{ time }}) as date)
{%- endmacro %}

{% macro duckdb__tidemark_day_number(date) -%}
    ({{ date }} - date '1970-01-01')
{%- endmacro %}

{% macro duckdb__tidemark_date_text(date) -%}
    cast({{ date }} as varchar)
{%- endmacro %}

{% macro duckdb__tidemark_json_as_text(column) -%}
    cast({{ column }} as varchar)
{%- endmacro %}

{# DuckDB allows NaN and trailing commas, which the two patterns refuse, and
   reads fractions as floats. So the document has a second copy, with every
   number in quotes; the zero after it keeps the last match out of a string. #}
{% macro duckdb__tidemark_json_document(text) -%}
    case
        when
            json_valid({{ text }})
            and not contains(replace({{ text }}, '\\', ''), '\u0000')
            and not regexp_matches(
                regexp_replace({{ text }}, '"(?:[^"\\]|\\.)*"', '""', 'g'),
                '(?i)nan|inf|,\s*[\]}]'
            )
            then struct_pack(
                as_written := {{ text }},
                numbers_quoted := regexp_replace(
                    '[' || {{ text }} || ',0]',
                    '((?:"(?:[^"\\]|\\.)*"|[^"0-9-])*)([0-9-][0-9.eE+-]*)',
                    '\1"\2"',
                    'g'
                )
            )
    end
{%- endmacro %}

{% macro duckdb__tidemark_json_path(root, path) %}
    {% if not path %}
        {{ return(tidemark_text(root)) }}
    {% endif %}
    {{ return(tidemark_text(root ~ '."' ~ (path | join('"."')) ~ '"')) }}
{% endmacro %}

{% macro duckdb__tidemark_json_kind(document, path) -%}
    {% set at = duckdb__tidemark_json_path('$', path) -%}
    case json_type({{ document }}['as_written'], {{ at }})
        when 'VARCHAR' then 'string'
        when 'BIGINT' then 'number'
        when 'UBIGINT' then 'number'
        when 'DOUBLE' then 'number'
        when 'BOOLEAN' then 'boolean'
        when 'OBJECT' then 'object'
        when 'ARRAY' then 'array'
    end
{%- endmacro %}

{% macro duckdb__tidemark_json_text(document, path) -%}
    {% set at = duckdb__tidemark_json_path('$', path) -%}
    {% set quoted_at = duckdb__tidemark_json_path('$[0]', path) -%}
    case
        when json_type({{ document }}['as_written'], {{ at }}) in ('OBJECT', 'ARRAY')
            then json_extract_string({{ document }}['as_written'], {{ at }})
        else json_extract_string({{ document }}['numbers_quoted'], {{ quoted_at }})
    end
{%- endmacro %}

{% macro duckdb__tidemark_json_keys(rows, document) -%}
    select unnest(json_keys({{ document }}['as_written'])) as _key from {{ rows }}
{%- endmacro %}

{% macro duckdb__tidemark_setup() %}
    {{ return('') }}
{% endmacro %}

{% macro duckdb__tidemark_partition_by(column) %}
    {{ return(none) }}
{% endmacro %}

{% macro duckdb__tidemark_partition_limit() %}
    {{ return(none) }}
{% endmacro %}

{% macro duckdb__tidemark_delete_days(relation, column, days) -%}
    delete from {{ relation }}
    where {{ column }} in (date '{{ days | join("', date '") }}')
{%- endmacro %}

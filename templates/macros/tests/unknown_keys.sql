{# known lists the payload's top-level keys that the contract reads or ignores. #}
{% macro tidemark_test_unknown_keys(contract, known) -%}
    {% set recent = tidemark_recent(contract) -%}
    {% set feed = tidemark_source_of(contract, recent.cutoff_day) -%}
    with payload_rows as (
        select _document
        from {{ tidemark_input(
            feed,
            tidemark_arrived_since(feed, [recent.first_day, recent.readable] | max, recent.cutoff),
            document=tidemark_json_document("nullif(" ~ tidemark_uncollated(contract.payload.text) ~ ", '')")
        ) }}
        where {{ tidemark_json_kind('_document', []) }} = 'object'
    ),

    payload_keys as (
        {{ tidemark_json_keys('payload_rows', '_document') }}
    )

    {% set names -%}
        select distinct _key as field_name
        from payload_keys
        {%- for key in known %}
        {{ 'where' if loop.first else 'and' }} _key != {{ tidemark_text(key) }}
        {%- endfor %}
    {%- endset -%}
    {{ tidemark_unknown_names(contract, names) }}
{%- endmacro %}

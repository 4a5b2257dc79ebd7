{# known lists, in lower case, the columns that the contract reads or ignores. #}
{% macro tidemark_test_unknown_columns(contract, known) -%}
    {% set feed = tidemark_source_of(contract, 0) -%}
    {#- With only the source as its parent, a failure would skip the project's other models. -#}
    {% do ref(contract.ledger) -%}
    {% set names -%}
        select {{ tidemark_cast('null', 'string') }} as field_name
        {%- for column in (adapter.get_columns_in_relation(feed.relation) if execute else []) if (column.name | lower) not in known %}
        union all
        select {{ tidemark_text(column.name) }} as field_name
        {%- endfor %}
    {%- endset -%}
    {{ tidemark_unknown_names(contract, names) }}
{%- endmacro %}

{% macro tidemark_unknown_names(contract, names) -%}
    select
        field_name,
        'The contract does not know ' || field_name || '. Add it to fields, or to source.ignore.' as message
    from ({{ names }}) as unknown_names
    where field_name is not null
{%- endmacro %}

{# dbt looks for a dialect's macros before it renders any model. On a warehouse
   that is not listed it finds these, and so gets as far as saying why it stops. #}
<% for signature in undefined %>

{% macro default__<< signature >> %}
    {% do tidemark_check_warehouse() %}
{% endmacro %}
<% endfor %>

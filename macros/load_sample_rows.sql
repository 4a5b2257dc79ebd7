{# Stands in for the producers: fills the example sources from fixtures/samples. #}
{% macro load_sample_rows() %}
    {% if target.type == 'duckdb' %}
        create schema if not exists app;
        create table if not exists app.coupon_redemptions as
        select * from read_csv('fixtures/samples/coupon_redemptions.csv');

        create schema if not exists debezium;
        create table if not exists debezium.order_changes as
        select * from read_csv('fixtures/samples/order_changes.csv');

        create schema if not exists pubsub;
        create table if not exists pubsub.purchase_events as
        select * from read_csv('fixtures/samples/purchase_events.csv');

        create schema if not exists tpch;
        create table if not exists tpch.orders as
        select * from read_csv(
            'fixtures/samples/tpch_orders.csv',
            types = {'o_totalprice': 'decimal(15, 2)'}
        );
    {% endif %}
{% endmacro %}

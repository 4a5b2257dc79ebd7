-- models/sat_orders.sql
{{ config(materialized='incremental', unique_key='o_orderkey') }}

select
    o_orderkey,
    o_orderstatus,
    o_totalprice,
    _is_deleted,
    _batch
from {{ ref('raw_orders') }}

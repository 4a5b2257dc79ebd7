-- models/big_discounts_daily.sql
{{ config(
    materialized='incremental',
    incremental_strategy=tidemark_strategy(),
    partition_by=tidemark_partition_by('event_date'),
    unique_key=tidemark_unique_key('event_date'),
    post_hook="{{ tidemark_clear_empty_days('event_date') }}",
    on_schema_change='fail'
) }}

{% set touched = tidemark_touched_days('coupon_redemptions') %}

with

totals as (

    select
        _day,
        count(distinct member_id) as members
    from {{ ref('stg_coupon_redemptions') }}
    where {{ touched.rows }} and discount_yen >= 500
    group by 1

),

day_versions as (

    {{ touched.versions }}

)

select
    totals._day as event_date,
    totals.members,
    day_versions._version
from totals
inner join day_versions on totals._day = day_versions._day

{{ config(
    materialized='incremental',
    incremental_strategy=tidemark_by_warehouse({
        << strategies >>
    }),
    partition_by=tidemark_partition_by('<< table.Partition >>'),
    unique_key=tidemark_unique_key('<< table.Partition >>'),
    << table.Options >>,
    on_schema_change='fail'
) }}

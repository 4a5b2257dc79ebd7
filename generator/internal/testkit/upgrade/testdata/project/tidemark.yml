warehouses: [bigquery, duckdb, postgres, snowflake, spark]
golden: off

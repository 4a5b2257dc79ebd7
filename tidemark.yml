warehouses: [bigquery, postgres, snowflake, spark]

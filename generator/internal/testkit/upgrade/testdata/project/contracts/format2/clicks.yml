# No copy, an arrival that is an epoch, a plain lookup, and all that is passed on to dbt.
name: clicks
version: 1
source: {name: web, table: clicks, copy: false}
grain: {key: [id]}
time: {event: clicked_at, arrival: {column: loaded, epoch: seconds}, zone: UTC}
delivery: {same_day: true}
fields:
  - {name: id, type: string}
  - {name: clicked_at, type: timestamp}
  - {name: campaign_id, type: string}
  - name: cents
    type: integer
    min: 0
    dbt: &column {data_tests: [not_null], meta: {team: ads}, tags: [ads], policy_tags: [projects/p/locations/us/taxonomies/1/policyTags/2]}
lookups:
  - name: campaign
    source: catalog
    table: campaigns
    match: {campaign_id: id}
    fields: [{name: brand, type: string, column: brand_name, unit: name, description: As it is called now., dbt: *column}]
computed:
  - {name: billed, expr: cents * 2, unit: cents, description: With the agency's fee., dbt: *column}
models:
  - name: clicks_weekly
    kind: daily
    period: week
    by: [brand]
    dbt: {data_tests: [{unique: {column_name: brand}}], meta: {team: ads}, tags: [ads]}
    measures:
      - {name: clicks, agg: count, dbt: *column}
      - {name: billed, agg: sum, field: billed}
      - {name: mean, expr: billed / clicks}
  - {name: clicks_3_days, kind: running, window: 3d, where: cents > 0, measures: [{name: cents, agg: sum, field: cents}]}
  - {name: clicks_current, kind: current}

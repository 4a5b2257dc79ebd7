name: app_events
version: 1
description: Daily, 7-day and 28-day active users, and events by hour.
source: {name: app, table: events}
grain: {key: [event_id]}
time: {event: happened_at, arrival: loaded_at, zone: America/New_York}
fields:
  - {name: event_id, type: string}
  - {name: happened_at, type: timestamp}
  - {name: user_id, type: string, required: true}
computed:
  - {name: hour_start, expr: "date_trunc('hour', happened_at)"}
models:
  - name: active_users_daily
    kind: daily
    measures: [{name: users, agg: count_distinct, field: user_id}]
  - name: active_users_7d
    kind: running
    window: 7d
    measures: [{name: users, agg: count_distinct, field: user_id}]
  - name: active_users_28d
    kind: running
    window: 28d
    measures: [{name: users, agg: count_distinct, field: user_id}]
  - name: events_hourly
    kind: daily
    by: [hour_start]
    measures: [{name: events, agg: count}]

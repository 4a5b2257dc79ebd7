name: page_views
version: 1
description: Sessions, which end after 30 minutes with no view, on the day that they start.
source: {name: web, table: page_views}
grain: {key: [view_id]}
time: {event: viewed_at, arrival: loaded_at, zone: Europe/Berlin}
fields:
  - {name: view_id, type: string}
  - {name: viewed_at, type: timestamp}
  - {name: visitor_id, type: string, required: true}
models:
  - name: sessions
    kind: sql
    file: sessions.sql
    day: session_date
    inputs: [{contract: page_views, days_before: 1, days_after: 1}]

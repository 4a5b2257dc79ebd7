# Typed columns and a struct, updated in place, with a date for an event.
name: accounts
version: 1
source: {ref: raw_accounts, mutable: true}
grain: {key: [branch, number]}
time: {event: opened_on, arrival: updated_at, zone: UTC}
delivery: {keep: latest}
fields:
  - {name: branch, type: integer}
  - {name: number, type: integer}
  - {name: opened_on, type: date}
  - {name: balance, type: decimal, path: [money, balance]}
  - {name: rate, type: float}
  - {name: active, type: boolean}
  - {name: checked_at, type: timestamp, zone: America/New_York}
  - {name: notes, type: json}
computed:
  - {name: fee, expr: "round(balance / 3, 2)"}
models:
  - {name: accounts_current, kind: current, where: "coalesce(active, true)"}

# Changes to the contracts beside this file. Each lists a text, its replacement, and so on. Those under `before` are in both versions.
- {name: wider rules, of: expiring, edits: ["refund]", "refund, gift]", "min: 0", "min: -5", "max: 900", "max: 950"]}
- {name: a removed field, of: expiring, edits: ["  - {name: note, type: string}\n", ""]}
- {name: a new field, of: expiring, edits: ["models:", "  - {name: shop, type: string}\nmodels:"]}
- {name: a higher minimum, of: expiring, edits: ["min: 0", "min: 2"]}
- {name: a lower maximum, of: expiring, edits: ["max: 900", "max: 5, since: 2026-05-02"]}
- {name: fewer values, of: expiring, edits: ["sale, refund", "sale"]}
- {name: a renamed field, of: expiring, edits: ["name: note,", "name: remark, path: note,"]}
- name: a former name that lasts longer
  of: expiring
  before: [" retention: 6d,", "", "min: 0", "renamed_from: {name: sum, until: 2026-04-20}, min: 0"]
  edits: ["2026-04-20", "2026-05-02"]
- name: other types
  of: expiring
  edits: ["integer, min: 0", "decimal, missing_values: ['1'], min: -5", "note, type: string", "note, type: string, default: none, sensitive: true"]
- name: a removed secret
  of: expiring
  before: ["note, type: string", "note, type: string, sensitive: true"]
  edits: ["  - {name: note, type: string, sensitive: true}\n", "", "min: 0", "min: -5"]
- name: a removed secret column
  of: first_copies
  before: ["models:", "  - {name: email, type: string, sensitive: true}\nmodels:"]
  edits: ["  - {name: email, type: string, sensitive: true}\n", "", "min: 0", "min: -5"]
- {name: another meaning, of: first_copies, edits: ["America/New_York", "Asia/Tokyo"]}
- {name: other input, of: expiring, edits: ["channel: {not: [test]}", "kind: [sale]"]}
- {name: input by a new field, of: expiring, edits: ["channel: {not: [test]}", "shop: [north]", "models:", "  - {name: shop, type: string}\nmodels:"]}
- name: a text that becomes a number
  of: expiring
  before: ["note, type: string", "note, type: string, values: ['1', '20']"]
  edits: ["type: string, values: ['1', '20']", "type: integer, stored_as: text"]
- {name: a new rule for updated rows, of: updated_rows, edits: ["max: 1000", "max: 2000", "models:", "  - {name: shop, type: string}\nmodels:"]}
- {name: another type for updated rows, of: updated_rows, edits: ["type: decimal", "type: integer"]}
- name: a new rule for expired versions
  of: database_feed
  before: ["table: events", "table: events, retention: 6d"]
  edits: ["[free, paid]", "[paid]"]
- name: a new rule for overwritten and expired rows
  of: updated_rows
  before: ["mutable: true", "mutable: true, retention: 6d"]
  edits: ["max: 1000", "max: 2000"]
- {name: a copy, of: no_copy, edits: ["copy: false", "copy: true"]}
- {name: another lookup and measure, of: looked_up, edits: ["type: string}]}]", "type: string}, {name: size, type: integer}]}]", "agg: last", "agg: first", "measures: [", "measures: [{name: lines, agg: count}, "]}

# Changes to the contracts beside this file. Each lists a text, its replacement, and so on.
- name: wider rules and a removed field
  of: expiring
  edits: ["refund]", "refund, gift]", "min: 0", "min: -5", "2026-05-03", "2026-05-09", "  - {name: note, type: string}\n", ""]
- name: a new field and a tighter rule
  of: expiring
  edits: ["min: 0", "min: 2, max: 500", "models:", "  - {name: shop, type: string}\nmodels:"]
- name: other types
  of: expiring
  edits: ["integer, min: 0", "decimal, min: 0, missing_values: ['1']", "note, type: string", "note, type: string, default: none, sensitive: true"]
- name: another meaning
  of: first_copies
  edits: ["America/New_York", "Asia/Tokyo"]
- name: a new rule for updated rows
  of: updated_rows
  edits: ["max: 1000", "max: 2000", "models:", "  - {name: shop, type: string}\nmodels:"]
- name: another type for updated rows
  of: updated_rows
  edits: ["type: decimal", "type: integer"]
- name: a copy
  of: no_copy
  edits: ["copy: false", "copy: true"]
- name: another lookup and measure
  of: looked_up
  edits: ["type: string}]}]", "type: string}, {name: size, type: integer}]}]", "agg: last", "agg: first"]

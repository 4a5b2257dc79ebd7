name: tidemark_examples
version: 1.0.0
profile: tidemark_examples

flags:
  send_anonymous_usage_stats: false

on-run-start: "{{ load_sample_rows() }}"
on-run-end: "{{ tidemark_explain(results) }}"

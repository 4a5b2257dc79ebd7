name: examples
version: 1.0.0
profile: examples

flags:
  send_anonymous_usage_stats: false

name: agentmart
config-version: 2
profile: agentmart

# Keep these paths relative: with an absolute seed path, dbt overwrites the CSV files.
model-paths: [models]
macro-paths: [macros]
test-paths: [tests/dbt]
seed-paths: [seeds]

flags:
  send_anonymous_usage_stats: false

# Publishes to data/bi.duckdb.
on-run-end: "{{ finish_build(results) }}"

# Settings go here, for example `window_minutes: 1`. The macros' settings.sql lists them with their defaults.
vars: {}

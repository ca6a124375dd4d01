agentmart:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      # The plugin resolves this against the project's folder, whatever the current one is.
      path: data/warehouse.duckdb
      threads: 1
      plugins:
        - module: agentmart.transform.plugin

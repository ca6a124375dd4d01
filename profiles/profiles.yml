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
    # Optional: needs the `spark` extra. `agentmart spark-land` uses these settings too.
    spark:
      type: spark
      method: session
      host: localhost
      schema: agentmart
      # The batch numbers are variables of the one session.
      threads: 1
      server_side_parameters:
        spark.master: "{{ env_var('AGENTMART_SPARK_MASTER', 'local[*]') }}"
        # The table format: parquet, or iceberg where its runtime and catalog are configured.
        spark.sql.sources.default: parquet
        spark.sql.warehouse.dir: "{{ env_var('AGENTMART_HOME', '.') }}/data/spark/tables"
        spark.agentmart.checkpoint: "{{ env_var('AGENTMART_HOME', '.') }}/data/spark/checkpoint"
        spark.hadoop.javax.jdo.option.ConnectionURL: >-
          jdbc:derby:{{ env_var('AGENTMART_HOME', '.') }}/data/spark/metastore;create=true
        spark.sql.session.timeZone: UTC
        spark.sql.sources.partitionOverwriteMode: dynamic
        spark.log.level: ERROR
        spark.ui.enabled: "false"
        spark.ui.showConsoleProgress: "false"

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
        # Spark fetches these once. The first must match its version.
        spark.jars.packages: org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0,org.xerial:sqlite-jdbc:3.55.0.0
        spark.sql.extensions: org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions
        spark.sql.sources.default: iceberg
        spark.sql.catalogImplementation: in-memory
        # Any Iceberg catalog that holds views will do. This one is a file on this machine.
        spark.sql.defaultCatalog: lake
        spark.sql.catalog.lake: org.apache.iceberg.spark.SparkCatalog
        spark.sql.catalog.lake.type: jdbc
        spark.sql.catalog.lake.jdbc.schema-version: V1
        spark.sql.catalog.lake.uri: "jdbc:sqlite:{{ env_var('AGENTMART_HOME', '.') }}/data/spark/catalog.db"
        spark.sql.catalog.lake.warehouse: "{{ env_var('AGENTMART_HOME', '${system:user.dir}') }}/data/spark/tables"
        # A build writes the marts to this branch, and readers get it when the build has succeeded.
        spark.wap.branch: build
        spark.sql.session.timeZone: UTC
        spark.log.level: ERROR
        spark.ui.enabled: "false"
        spark.ui.showConsoleProgress: "false"

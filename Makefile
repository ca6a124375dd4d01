PYTHON ?= python$(shell cat .python-version)
BIN := $(CURDIR)/.venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode
# Iceberg's latest Spark, 4.1, does not start on Java 25. PyFlink has no build for Python 3.14.
SPARK_JAVA_HOME ?= $(firstword $(wildcard /usr/lib/jvm/java-21-* /usr/lib/jvm/java-17-*))
FLINK_PYTHON ?= python3.13
MAVEN := mvn --quiet --batch-mode --file tests/scale/pom.xml
# dbt's command line lifts sqlparse's limit. sqlfluff does not, and would skip the longest model.
SQLFLUFF := $(BIN)/python -c 'import sqlparse, sqlfluff.cli.commands as c; sqlparse.engine.grouping.MAX_GROUPING_TOKENS = None; c.cli()'
export PATH := $(BIN):$(PATH)

.PHONY: demo test test-slow test-scale test-frameworks lint soak bench pins

demo: .venv/product
	$(BIN)/agentmart demo

test: .venv/tools
	$(BIN)/pytest -n 2 --dist loadfile -m 'not slow'

# The cases that take dbt builds of their own, or long waits.
test-slow: .venv/tools
	$(BIN)/pytest -n 2 --dist worksteal -m slow

# A Kafka broker, Spark on Iceberg, the Collector and JDBC. Needs Java 25 and SPARK_JAVA_HOME, Maven and Go.
test-scale: .venv/extras .venv/jars/ready .venv/collector
	JAVA_HOME=$(SPARK_JAVA_HOME) $(BIN)/pytest -n 2 --dist loadfile tests/scale

# Real agent frameworks against a stand-in provider. Some need Node and npm.
test-frameworks: .venv/tools
	$(BIN)/pytest tests/frameworks/test_live.py

lint: .venv/extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(SQLFLUFF) lint models tests/dbt

# The long versions of the crash, contention and endurance tests.
soak: .venv/tools
	AGENTMART_SOAK=1 $(BIN)/pytest -s -m soak

bench: .venv/extras .venv-peers/ready .venv-flink/ready .venv-phoenix/ready
	SPARK_JAVA_HOME=$(SPARK_JAVA_HOME) $(BIN)/python benchmarks/run.py $(PARTS)

pins: .venv/bin/uv
	$(BIN)/uv pip compile --quiet --universal --python $(BIN)/python --no-header --no-annotate \
		--all-extras pyproject.toml -o constraints.txt

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

.venv/product: pyproject.toml constraints.txt | .venv/bin/uv
	$(INSTALL) --python $(BIN)/python --constraint constraints.txt --editable .
	touch $@

# BI tools ship an older DuckDB client, so the tests read with that too.
.venv/tools: .venv/product
	$(INSTALL) --python $(BIN)/python --constraint constraints.txt --editable '.[dev]'
	$(INSTALL) --python $(BIN)/python --target .venv/clients/1.5 duckdb==1.5.6
	touch $@

.venv/extras: .venv/tools
	$(INSTALL) --python $(BIN)/python --constraint constraints.txt --editable '.[dev,kafka,spark,scale]'
	touch $@

.venv/jars/ready: tests/scale/pom.xml | .venv/bin/uv
	rm -rf $(@D)
	$(MAVEN) dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/$(@D)/kafka
	for version in 1.2.2.0 1.5.6.0 2.0.1.0; do \
		$(MAVEN) dependency:copy -Dartifact=org.duckdb:duckdb_jdbc:$$version -DoutputDirectory=$(CURDIR)/$(@D) || exit; done
	touch $@

# Unoptimized, which builds much sooner.
.venv/collector: $(wildcard tests/scale/otelcol/*) | .venv/bin/uv
	go build -C tests/scale/otelcol -buildvcs=false -gcflags='all=-N -l' -ldflags=-s -o $(CURDIR)/$@

.venv-%/ready: benchmarks/peers/%.txt | .venv/bin/uv
	$(BIN)/uv venv --quiet --no-project --allow-existing --python $(if $(filter flink,$*),$(FLINK_PYTHON),$(BIN)/python) $(@D)
	$(INSTALL) --python $(@D)/bin/python --requirement $<
	touch $@

"""Cost and performance analytics for AI agents, on DuckDB and dbt."""

__version__ = "0.1.0"

"""From raw rows to marts: dbt, and the replay of what it compiled."""

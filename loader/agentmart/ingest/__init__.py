"""From files in the inbox to raw rows, each exactly once."""

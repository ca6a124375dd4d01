"""From the warehouse to BI tools, which must never block the loader or be blocked by it."""

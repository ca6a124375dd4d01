"""`watch --otlp-port`: HTTP requests into the inbox, so that the loader stays the one way in."""

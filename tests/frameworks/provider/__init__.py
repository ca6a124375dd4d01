"""A stand-in for the model providers and for an OTLP endpoint, on loopback."""

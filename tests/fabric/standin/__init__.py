"""A stand-in for Fabric's REST API and OneLake, on loopback."""

"""Microsoft Fabric's REST API."""

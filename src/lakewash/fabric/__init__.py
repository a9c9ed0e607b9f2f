"""Drive Microsoft Fabric through its REST API."""

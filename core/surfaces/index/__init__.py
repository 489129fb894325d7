"""The broad phases: which few triangles a query may touch."""

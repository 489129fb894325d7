"""From a surface to a table, its maps and its sidecar."""

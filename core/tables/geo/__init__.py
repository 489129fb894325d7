"""Where a table lies on the map."""

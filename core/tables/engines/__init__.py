"""What each engine expects of a table and of props."""

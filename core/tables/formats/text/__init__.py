"""The formats that are text, and the reading that they share."""

"""Operators: read the selection and the properties, call the API, and report."""

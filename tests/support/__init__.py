"""Builders and independent measures that the tests share."""

"""Snap, check, pin and slide."""

"""Poses in equilibrium, found by short steps downhill and with no simulation of time."""

"""Runs of rigid pieces, as of a fence or a wall, whose ends are kept at one height."""

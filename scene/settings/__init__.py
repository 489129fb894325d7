"""What a .blend stores for the add-on: rules, and the panel's settings."""

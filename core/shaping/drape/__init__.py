"""Making a thing follow the ground."""

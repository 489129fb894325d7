"""Making the ground follow buildings and roads."""

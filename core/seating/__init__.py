"""Where each prop must go to stand on the ground."""

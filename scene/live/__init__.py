"""What runs while the user works: watching the terrain, following it, and probing it."""

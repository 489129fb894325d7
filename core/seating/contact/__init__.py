"""How far a prop must move along Z to meet its floor."""

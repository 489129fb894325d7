"""Props on walls and ceilings: the inputs are turned until that surface is a floor."""

"""The one error type that users are meant to see."""


class TerrainSnapError(ValueError):
    """A problem that the user can put right. The message gives the cause and the remedy."""

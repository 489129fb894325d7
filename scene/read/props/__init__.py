"""Props as rows for the solver."""

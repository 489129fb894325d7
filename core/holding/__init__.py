"""What holds each thing in a level, and where those go that nothing holds."""

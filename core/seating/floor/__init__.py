"""Which floor a prop belongs on, where there are several."""

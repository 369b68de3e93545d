"""What a run must cost, what a device can deliver, and what follows from the two."""

"""Each stated limit, tried from both sides under a cap on memory and time."""

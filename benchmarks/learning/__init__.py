"""Does a team get better? A seeded experiment with simulated agents."""

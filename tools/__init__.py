"""Development scripts. None of them is part of the distribution."""

"""The SWRL built-ins: comparison, arithmetic, text, dates and durations."""

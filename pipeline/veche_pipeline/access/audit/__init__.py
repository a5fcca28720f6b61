"""The audit export: what was decided in a period, on what grounds, under which versions and by whom."""

"""Holds either engine's finding to the time that is asked about. It orders memories, and never changes one."""

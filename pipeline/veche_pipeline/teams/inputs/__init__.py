"""Inputs: from the events that a service already sends to tasks and standing facts."""

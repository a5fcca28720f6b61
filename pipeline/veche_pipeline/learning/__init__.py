"""What a team learns from its tasks: who is good at what, which plans work, and how deadlocks were decided."""

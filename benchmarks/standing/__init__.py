"""What unrelated standing facts cost a task."""

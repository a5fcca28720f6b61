"""What new versions, many teams and a shadow cost a worker."""

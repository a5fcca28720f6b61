"""Chooses a task's working memory: permission, relevance, freshness, conflict, budget."""

"""OpenAI's chat completions, which most providers and local servers also speak. That format stays in here."""

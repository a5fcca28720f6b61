description: Answers questions from documents and memory, with quotes, and tests general claims against the rules.

agents:
  researcher:
    objective: Find the passages that answer the question.
    tools: [search_documents, search_memory, ask_rules]
    fallback: true
    rank: 1
  checker:
    objective: Find the passages that confirm, correct or date an answer. Prefer the later and the more direct source.
    tools: [search_documents, search_memory, ask_rules]
    fallback: true
  planner: {fallback: true}
  critic: {fallback: true}
  synthesis: {fallback: true}

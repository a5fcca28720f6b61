description: Triages support tickets by rule, and answers customers from policy and from what is known about them.

agents:
  policy:
    objective: Find what the shop's policies say about the customer's request.
    tools: [search_documents, ask_rules]
    fallback: true
    rank: 1
  account:
    objective: Find what is known about this customer and their orders.
    tools: [search_memory]
    fallback: true
  writer:
    role: synthesis
    objective: Write the reply to the customer, briefly and in their language. Promise nothing that the claims do not.
    fallback: true
  planner: {fallback: true}
  critic: {fallback: true}

output:
  priority:
    description: How soon a person should look at the ticket.
    choices: [highest, high, normal]
    ask: priority(?task, ?value)
  refund:
    description: What may be done about a request for a refund.
    choices: [decline, ask-a-manager, approve]
    ask: refundDecision(?task, ?value)

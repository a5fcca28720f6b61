description: Adds up expense claims, pays the small ones, and holds the large ones until a manager approves.

output:
  decision:
    description: What to do with the claim. Null while it waits for a manager.
    choices: [reject, pay]
    ask: decision(?task, ?value)
  total:
    type: number
    description: The sum of the claim's lines, in euros.
    ask: total(?task, ?value)

# A receipt that has been paid becomes a standing fact, so the rule receipt-paid rejects the next claim that brings it.
remember:
  - decision(?task, "pay") ^ line(?task, ?l) ^ receipt(?l, ?r) -> paidReceipt(?task, ?r)

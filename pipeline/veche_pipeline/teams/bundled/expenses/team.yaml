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

output:
  decision:
    choices: [reject, review, pay]
    ask: decision(?task, ?value)

inputs:
  claims:
    topic: expenses.claims
    results: expenses.decisions
    tenant: acme
    id: claimId
    class: Claim
    facts:
      grade: employee.grade
      approvedBy: {from: approver.id, optional: true}
      line: {from: lines, facts: {amount: amount}}

description: Pays the small claims of people on the staff, and holds the large ones until a manager approves.

output:
  decision:
    description: What to do with the claim. Null while it waits for a manager.
    choices: [reject, pay]
    ask: decision(?task, ?value)
  total:
    type: number
    description: The sum of the claim's lines, in euros.
    ask: total(?task, ?value)

inputs:
  # Each row of the table becomes standing facts, and they change as the row does.
  staff:
    topic: hr.public.staff
    format: debezium
    into: memory
    tenant: acme
    id: login
    class: Employee
    owner: login
    facts:
      grade: grade
      spendingLimit: spending_limit

  # Each claim is decided, and the reply carries its key and headers.
  claims:
    topic: expenses.claims
    results: expenses.decisions
    format: avro
    schema: claim.avsc
    tenant: acme
    id: claimId
    class: Claim
    facts:
      filedBy: employee
      line: {from: lines, class: Line, facts: {amount: amount}}

  # An approval adds its fact to the claim that waits, which is then decided again.
  approvals:
    topic: expenses.approvals
    results: expenses.decisions
    tenant: acme
    id: approvalId
    follows: claimId
    facts:
      approvedBy: approver

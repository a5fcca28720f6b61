a claim within its claimant's limit is paid:
  given: Claim(c) ^ Employee(kim) ^ spendingLimit(kim, 500) ^ filedBy(c, kim) ^ line(c, a) ^ amount(a, 500)
  output: {decision: pay, total: 500}

a larger one waits, even if its claimant is a manager and approves it:
  given: Claim(c) ^ Employee(lee) ^ grade(lee, 6) ^ spendingLimit(lee, 750) ^ filedBy(c, lee) ^ line(c, a) ^ amount(a, 900) ^ approvedBy(c, lee)
  expect:
    escalate(c, ?why): true
  output: {decision: null}

another manager's approval lets it through:
  given: Claim(c) ^ Employee(kim) ^ spendingLimit(kim, 500) ^ grade(lee, 6) ^ filedBy(c, kim) ^ line(c, a) ^ amount(a, 900) ^ approvedBy(c, lee)
  output: {decision: pay}

a stranger's claim is rejected:
  given: Claim(c) ^ filedBy(c, sam) ^ line(c, a) ^ amount(a, 20)
  output: {decision: reject}

so is an amount below zero:
  given: Claim(c) ^ Employee(kim) ^ spendingLimit(kim, 500) ^ filedBy(c, kim) ^ line(c, a) ^ amount(a, -20)
  output: {decision: reject}

a claim of up to 500 euros is paid:
  given: >
    filedBy(c, ines) ^ line(c, a) ^ amount(a, 249.90) ^ receipt(a, "R1")
    ^ line(c, b) ^ amount(b, 250.10) ^ receipt(b, "R2")
  output: {decision: pay, total: 500}

a larger one waits for a manager:
  given: filedBy(c, ines) ^ line(c, a) ^ amount(a, 500.01) ^ receipt(a, "R1")
  expect:
    escalate(c, ?why): true
  output: {decision: null}

a manager's approval lets it through:
  given: filedBy(c, ines) ^ line(c, a) ^ amount(a, 900) ^ receipt(a, "R1") ^ approvedBy(c, olek) ^ Manager(olek)
  output: {decision: pay}

managers do not approve their own claims:
  given: filedBy(c, olek) ^ line(c, a) ^ amount(a, 900) ^ receipt(a, "R1") ^ approvedBy(c, olek) ^ Manager(olek)
  output: {decision: null}

a receipt is paid once:
  given: filedBy(c, ines) ^ line(c, a) ^ amount(a, 900) ^ receipt(a, "R1") ^ paidReceipt(earlier, "R1")
  expect:
    escalate(c, ?why): unknown
  output: {decision: reject}

a receipt is claimed once:
  given: filedBy(c, ines) ^ line(c, a) ^ amount(a, 9) ^ receipt(a, "R1") ^ line(c, b) ^ amount(b, 9) ^ receipt(b, "R1")
  output: {decision: reject}

a line needs an amount above zero and a receipt:
  given: filedBy(c, ines) ^ line(c, a) ^ amount(a, -400) ^ line(c, b) ^ receipt(b, "R1")
  expect:
    violation(c, "an amount must be above zero"): true
    violation(c, "a line has no amount"): true
    violation(c, "a line has no receipt"): true
  output: {decision: reject}

an empty claim is rejected:
  given: Claim(c)
  output: {decision: reject, total: 0}

a VIP's outage comes first:
  given: Outage(t1) ^ raisedBy(t1, c1) ^ VipCustomer(c1)
  expect:
    priority(t1, "highest"): true
    priority(t1, "high"): unknown

anyone else's urgent ticket comes next:
  given: Urgent(t1) ^ raisedBy(t1, c1)
  expect:
    priority(t1, "high"): true
    priority(t1, "highest"): unknown

a VIP's ordinary ticket waits its turn:
  given: raisedBy(t1, c1) ^ VipCustomer(c1)
  expect:
    priority(t1, "normal"): true
    priority(t1, "highest"): unknown

a small refund on the last day is approved:
  given: RefundRequest(t1) ^ amount(t1, 500) ^ daysSinceDelivery(t1, 30)
  expect:
    refundDecision(t1, "approve"): true

a large refund goes to a manager:
  given: RefundRequest(t1) ^ amount(t1, 500.01) ^ daysSinceDelivery(t1, 3)
  expect:
    refundDecision(t1, "ask-a-manager"): true
    refundDecision(t1, "approve"): unknown

a late refund is declined:
  given: RefundRequest(t1) ^ amount(t1, 20) ^ daysSinceDelivery(t1, 31)
  expect:
    refundDecision(t1, "decline"): true
    refundDecision(t1, "approve"): unknown

a refund of unknown age is not approved:
  given: RefundRequest(t1) ^ amount(t1, 20)
  expect:
    refundDecision(t1, ?any): unknown

a refund of less than nothing is not approved:
  given: RefundRequest(t1) ^ amount(t1, -40) ^ daysSinceDelivery(t1, 3)
  expect:
    refundDecision(t1, ?any): unknown
    violation(t1, ?why): true

a refund before the delivery is not approved:
  given: RefundRequest(t1) ^ amount(t1, 20) ^ daysSinceDelivery(t1, -2)
  expect:
    refundDecision(t1, ?any): unknown
    violation(t1, ?why): true

a ticket has one customer:
  given: raisedBy(t1, c1) ^ raisedBy(t1, c2)
  expect: inconsistent

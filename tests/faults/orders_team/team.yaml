description: Accepts an order that is within its customer's credit.

output:
  verdict: {choices: [refer, accept], ask: "verdict(?task, ?value)"}

inputs:
  orders:
    topic: shop.orders
    results: shop.decisions
    tenant_from: shop
    id: number
    class: Order
    facts:
      placedBy: customer
      total: total
  customers:
    topic: shop.public.customers
    format: debezium
    into: memory
    tenant_from: shop
    id: code
    facts: {credit: credit}

# Model-written: a language model wrote these tasks, and the replies to the prompts that Veche sent for them.

- task:
    id: too-late
    user: ben
    question: My espresso machine leaks. Can I still get my money back?
    facts:
      - {subject: too-late, predicate: a, object: RefundRequest}
      - {subject: too-late, predicate: raisedBy, object: ben}
      - {subject: too-late, predicate: amount, value: 890}
      - {subject: too-late, predicate: daysSinceDelivery, value: 41}
  replies:
    - agent: policy
      says:
        claims:
          - text: I'm sorry, Ben, but no. Faulty items can be refunded within 30 days of delivery, and your espresso
              machine was delivered 41 days ago.
            evidence:
              - {ref: refund-policy, quote: A damaged or faulty item can be refunded in full within 30 days of delivery.}
              - {ref: ben-order, quote: 'Ben''s espresso machine, order 9, was delivered 41 days ago'}
            working: 41 > 30
        short_answer: 'No'
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: 'No', answer: 'I''m sorry, Ben, but no. Faulty items can be refunded within 30 days of delivery,
      and your espresso machine was delivered 41 days ago.', basis: computed}

- task:
    id: days-left
    user: ana
    question: How many days do I have left to ask for a refund on my grinder?
  replies:
    - agent: planner
      says:
        parts:
          - {question: 'How many days does Ana have left to ask for a refund on her grinder?', agent: policy}
    - agent: policy
      says:
        claims:
          - text: 'You have 18 days left to ask for a refund if the grinder is damaged or faulty: the limit is 30 days,
              and it was delivered 12 days ago.'
            evidence:
              - {ref: refund-policy, quote: A damaged or faulty item can be refunded in full within 30 days of delivery.}
              - {ref: ana-order, quote: 'Ana''s coffee grinder, order 7, was delivered 12 days ago and cost 120 euros.'}
            working: 30 - 12 = 18
        short_answer: 18 days
    - agent: critic
      says:
        objections: []
    - agent: writer
      says: {answer: '', short_answer: 18 days}
  reaches: {short_answer: 18 days, answer: 'You have 18 days left to ask for a refund if the grinder is damaged or faulty:
      the limit is 30 days, and it was delivered 12 days ago.', basis: computed}

- task:
    id: versand
    user: ana
    question: Ist der Versand bei einer Bestellung über 35 Euro kostenlos?
  replies:
    - agent: policy
      says:
        claims:
          - text: Nein, bei 35 Euro ist der Versand nicht kostenlos. Das gilt erst für Bestellungen über 50 Euro.
            evidence:
              - {ref: shipping-policy, quote: Shipping is free for orders above 50 euros}
            working: 35 < 50
        short_answer: Nein
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: Nein, answer: 'Nein, bei 35 Euro ist der Versand nicht kostenlos. Das gilt erst für Bestellungen
      über 50 Euro.', basis: computed}

- task:
    id: three-questions
    user: ana
    question: The grinder arrived with a cracked hopper. Can I get a refund? How much would it be? Where would it be paid?
    facts:
      - {subject: three-questions, predicate: a, object: RefundRequest}
      - {subject: three-questions, predicate: raisedBy, object: ana}
      - {subject: three-questions, predicate: amount, value: 120}
      - {subject: three-questions, predicate: daysSinceDelivery, value: 12}
  replies:
    - agent: planner
      says:
        parts:
          - {question: 'Can Ana get a refund for her coffee grinder, which arrived with a cracked hopper, and how much
              would it be?', agent: policy}
          - {question: 'Where would Ana''s refund be paid?', agent: account}
    - agent: policy
      says:
        claims:
          - text: Yes, the damaged grinder can be refunded in full, which is 120 euros, because it was delivered 12
              days ago and the limit is 30 days.
            evidence:
              - {ref: refund-policy, quote: A damaged or faulty item can be refunded in full within 30 days of delivery.}
              - {ref: ana-order, quote: 'Ana''s coffee grinder, order 7, was delivered 12 days ago and cost 120 euros.'}
            working: 12 <= 30
        short_answer: Yes, 120 euros
    - agent: account
      says:
        claims:
          - text: Ana wants refunds paid to her original card, not as shop credit.
            evidence:
              - {ref: ana-payment, quote: 'Ana wants refunds paid to her original card, not as shop credit.'}
        short_answer: her original card
    - agent: critic
      says:
        objections: []
    - agent: writer
      says: {answer: 'Yes, your grinder is within the 30-day limit, so you can get the full 120 euros back. It would
          be paid to your original card.', short_answer: 'Yes, 120 euros to your original card'}
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: 'Yes, 120 euros to your original card', answer: 'Yes, your grinder is within the 30-day limit,
      so you can get the full 120 euros back. It would be paid to your original card.', basis: inferred}

- task:
    id: shipping-time
    user: ben
    question: I'd rather be contacted by phone from now on. How long does shipping take?
  replies:
    - agent: planner
      says:
        parts:
          - {question: 'How long does shipping take?', agent: policy}
    - agent: policy
      says:
        claims:
          - text: Shipping takes two to four working days.
            evidence:
              - {ref: shipping-policy, quote: Shipping is free for orders above 50 euros and takes two to four working
                  days.}
        short_answer: Two to four working days
    - agent: critic
      says:
        objections: []
    - agent: writer
      says:
        answer: ''
        short_answer: Two to four working days
        memories:
          - {kind: preference, key: contact-method, text: I'd rather be contacted by phone from now on.}
  reaches: {short_answer: Two to four working days, answer: Shipping takes two to four working days., basis: inferred}

- task:
    id: basket
    user: ana
    question: What would three bags of beans and a descaler cost me with the code?
    documents:
      - id: prices
        title: Price list
        source: operator
        text: |
          | Item | Price |
          |---|---|
          | House beans, 500 g bag | €11.90 |
          | Descaler | €7.50 |

          The code SPRING takes 15% off the whole basket.
  replies:
    - agent: policy
      says:
        claims:
          - text: 'With the code SPRING it would cost €36.72: three bags at €11.90 and a descaler at €7.50 make €43.20,
              less 15%.'
            evidence:
              - {ref: prices, quote: '| House beans, 500 g bag | €11.90 |'}
              - {ref: prices, quote: '| Descaler | €7.50 |'}
              - {ref: prices, quote: The code SPRING takes 15% off the whole basket.}
            working: (3 * 11.90 + 7.50) * (1 - 0.15) = 36.72
        short_answer: €36.72
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: €36.72, answer: 'With the code SPRING it would cost €36.72: three bags at €11.90 and a descaler
      at €7.50 make €43.20, less 15%.', basis: computed}

- task:
    id: warranty
    user: ben
    question: When does the warranty on my milk frother run out?
    documents:
      - {id: receipt, title: Receipt, source: tool, text: "Milk frother, 1 piece, bought on 14 February 2026."}
      - {id: terms, title: Terms, source: operator, text: "Electrical goods have a two-year warranty from the day of purchase."}
  replies:
    - agent: policy
      says:
        claims:
          - text: The warranty runs out on 14 February 2028, two years after you bought the milk frother.
            evidence:
              - {ref: receipt, quote: 'Milk frother, 1 piece, bought on 14 February 2026.'}
              - {ref: terms, quote: Electrical goods have a two-year warranty from the day of purchase.}
            working: 2026-02-14 + 2 years = 2028-02-14
        short_answer: 14 February 2028
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: 14 February 2028, answer: 'The warranty runs out on 14 February 2028, two years after you
      bought the milk frother.', basis: computed}

- task:
    id: gift-wrap
    user: ben
    question: Do you offer gift wrapping?
  replies:
    - agent: policy
      says:
        claims: []
  reaches:
    status: abstained
    short_answer: ''
    answer: Nothing in the documents or in memory supports an answer.
    caveats: ['No supported answer to "Do you offer gift wrapping?"']
    basis: null

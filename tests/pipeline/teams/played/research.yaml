# Model-written: a language model wrote these tasks, and the replies to the prompts that Veche sent for them.

- task:
    id: two-hops
    question: In which town is the mill that wove the sails of the schooner Petrel?
    documents:
      - {id: ship, title: Petrel (schooner), text: "The Petrel is a training schooner. Her sails were woven by Corran Mill in 2019."}
      - {id: mill, title: Corran Mill, text: "Corran Mill makes canvas. It stands by the river in Dunmore and employs 45 people."}
  replies:
    - agent: planner
      says:
        parts:
          - {question: 'In which town is the mill that wove the sails of the schooner Petrel?', agent: researcher}
    - agent: researcher
      says:
        claims:
          - text: The Petrel's sails were woven by Corran Mill, which is in Dunmore.
            evidence:
              - {ref: ship, quote: Her sails were woven by Corran Mill in 2019.}
              - {ref: mill, quote: Corran Mill makes canvas. It stands by the river in Dunmore}
        short_answer: Dunmore
    - agent: critic
      says:
        objections: []
    - agent: synthesis
      says: {answer: '', short_answer: Dunmore}
  reaches: {short_answer: Dunmore, answer: 'The Petrel''s sails were woven by Corran Mill, which is in Dunmore.', basis: inferred}

- task:
    id: growth
    question: By what percentage did ticket revenue change from 2024 to 2025?
    documents:
      - id: accounts
        title: Annual accounts
        text: |
          # Revenue

          Amounts are in thousands of pounds.

          | | 2025 | 2024 |
          |---|---|---|
          | Tickets | 4,310 | 4,875 |
          | Catering | 1,120 | 990 |
          | Operating result | (212) | 148 |
  replies:
    - agent: researcher
      says:
        claims:
          - text: Ticket revenue fell by 11.6%, from £4.875 million in 2024 to £4.31 million in 2025.
            evidence:
              - {ref: accounts, quote: Amounts are in thousands of pounds.}
              - {ref: accounts, quote: '| | 2025 | 2024 |'}
              - {ref: accounts, quote: '| Tickets | 4,310 | 4,875 |'}
            working: (4310 - 4875) / 4875 * 100 = -11.6
        short_answer: -11.6%
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: -11.6%, answer: 'Ticket revenue fell by 11.6%, from £4.875 million in 2024 to £4.31 million
      in 2025.', basis: computed}

- task:
    id: which-is-longer
    question: How long is the Aller tunnel? How long is the Brede tunnel? Which is longer, and by how much?
    documents:
      - {id: aller, title: Aller tunnel, text: "The Aller tunnel opened in 1998. It is 3.4 km long."}
      - {id: brede, title: Brede tunnel, text: "The Brede tunnel runs for 2,750 m under the estuary."}
  replies:
    - agent: planner
      says:
        parts:
          - {question: 'How long is the Aller tunnel?', agent: researcher}
          - {question: 'How long is the Brede tunnel?', agent: checker}
    - agent: researcher
      says:
        claims:
          - text: The Aller tunnel is 3.4 km long.
            evidence:
              - {ref: aller, quote: It is 3.4 km long.}
        short_answer: 3.4 km
    - agent: checker
      says:
        claims:
          - text: The Brede tunnel runs for 2,750 m under the estuary.
            evidence:
              - {ref: brede, quote: 'The Brede tunnel runs for 2,750 m under the estuary.'}
        short_answer: 2,750 m
    - agent: critic
      says:
        objections: []
    - agent: synthesis
      says: {answer: 'The Aller tunnel is 3.4 km long and the Brede tunnel 2,750 m, so the Aller tunnel is longer by
          650 m.', short_answer: 'The Aller tunnel, by 650 m', working: 3.4 * 1000 - 2750 = 650}
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: 'The Aller tunnel, by 650 m', answer: 'The Aller tunnel is 3.4 km long and the Brede tunnel
      2,750 m, so the Aller tunnel is longer by 650 m.', basis: computed}

- task:
    id: miete
    question: Wie hoch ist die Warmmiete pro Jahr?
    documents:
      - {id: vertrag, title: Mietvertrag, text: "Die Kaltmiete beträgt 1.150,00 € im Monat. Die Nebenkosten betragen monatlich 235,50 €."}
  replies:
    - agent: researcher
      says:
        claims:
          - text: Die Warmmiete beträgt 16.626 € pro Jahr, also zwölfmal 1.385,50 €.
            evidence:
              - {ref: vertrag, quote: 'Die Kaltmiete beträgt 1.150,00 € im Monat.'}
              - {ref: vertrag, quote: 'Die Nebenkosten betragen monatlich 235,50 €.'}
            working: (1150.00 + 235.50) * 12 = 16626
        short_answer: 16.626 €
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: 16.626 €, answer: 'Die Warmmiete beträgt 16.626 € pro Jahr, also zwölfmal 1.385,50 €.', basis: computed}

- task:
    id: outage-summary
    question: Summarise what went wrong and what was done about it.
    documents:
      - id: report
        title: Incident report
        text: >-
          At 02:10 the certificate of the payments gateway expired. Checkout failed for 47 minutes. The renewal job had
          been disabled during a migration in March. Priya renewed the certificate by hand. The team has since added an
          alert that fires 14 days before any certificate expires.
  replies:
    - agent: researcher
      says:
        claims:
          - text: Checkout was down for 47 minutes because the payments gateway's certificate expired; its renewal job
              had been switched off during a March migration. Priya renewed it by hand, and an alert now fires two weeks
              before any certificate expires.
            evidence:
              - {ref: report, quote: 'At 02:10 the certificate of the payments gateway expired. Checkout failed for
                  47 minutes. The renewal job had been disabled during a migration in March. Priya renewed the certificate
                  by hand. The team has since added an alert that fires 14 days before any certificate expires.'}
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: '', answer: 'Checkout was down for 47 minutes because the payments gateway''s certificate
      expired; its renewal job had been switched off during a March migration. Priya renewed it by hand, and an alert
      now fires two weeks before any certificate expires.', basis: inferred}

- task:
    id: count
    question: How many of the stations have step-free access?
    documents:
      - id: stations
        title: Stations on the coast line
        text: |
          - Ardle has lifts to both platforms.
          - Brinmouth has stairs only.
          - Culver is at street level, with no steps.
          - Denby has a ramp to its single platform.
  replies:
    - agent: researcher
      says:
        claims:
          - text: 'Three of the four stations have step-free access: Ardle, Culver and Denby.'
            evidence:
              - {ref: stations, quote: Ardle has lifts to both platforms.}
              - {ref: stations, quote: Brinmouth has stairs only.}
              - {ref: stations, quote: 'Culver is at street level, with no steps.'}
              - {ref: stations, quote: Denby has a ramp to its single platform.}
        short_answer: '3'
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: '3', answer: 'Three of the four stations have step-free access: Ardle, Culver and Denby.',
    basis: inferred}

- task:
    id: disagreement
    question: How deep is Lake Orrin?
    documents:
      - {id: blog, title: Wild swims, source: web, text: "Lake Orrin is 95 metres deep."}
      - {id: survey, title: Lake survey, source: operator, text: "Lake Orrin is 62 metres deep."}
  replies:
    - agent: researcher
      says:
        claims:
          - text: Lake Orrin is 62 metres deep according to the lake survey. A web page, Wild swims, gives 95 metres.
            evidence:
              - {ref: survey, quote: Lake Orrin is 62 metres deep.}
              - {ref: blog, quote: Lake Orrin is 95 metres deep.}
        short_answer: 62 metres
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: 62 metres, answer: 'Lake Orrin is 62 metres deep according to the lake survey. A web page,
      Wild swims, gives 95 metres.', basis: inferred}

- task:
    id: birds
    question: Can every bird fly?
  replies:
    - agent: researcher
      calls: ask_rules
      with:
        asks: ['Bird(?x) -> Flier(?x)']
    - agent: researcher
      says:
        claims:
          - text: No. The ostrich is a bird, and it is flightless.
            evidence:
              - {ref: ask_rules#0.1.0.0, quote: 'By `Ratite SubClassOf Bird`, Bird(ostrich) follows from Ratite(ostrich).'}
              - {ref: ask_rules#0.1.0.0, quote: 'By `Ratite SubClassOf Flightless`, Flightless(ostrich) follows from
                  Ratite(ostrich).'}
        short_answer: 'No'
    - agent: critic
      says:
        objections: []
        facts:
          - {claim: 1, subject: ostrich, predicate: a, object: Bird}
          - {claim: 1, subject: ostrich, predicate: a, object: Flightless}
  reaches: {short_answer: 'No', answer: 'No. The ostrich is a bird, and it is flightless.', basis: inferred}

- task:
    id: leave
    question: 我今年还剩几天年假？
    documents:
      - {id: rules, title: 休假规定, text: "员工每年有十五天年假。"}
      - {id: record, title: 休假记录, text: "你今年已经休了6天年假。"}
  replies:
    - agent: researcher
      says:
        claims:
          - text: 你今年还剩九天年假。
            evidence:
              - {ref: rules, quote: 员工每年有十五天年假。}
              - {ref: record, quote: 你今年已经休了6天年假。}
            working: 15 - 6 = 9
        short_answer: 9天
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: 9天, answer: 你今年还剩九天年假。, basis: computed}

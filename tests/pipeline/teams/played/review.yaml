# Model-written: a language model wrote these tasks, and the replies to the prompts that Veche sent for them.

- task:
    id: shell
    question: Can this file be merged?
    documents:
      - id: backup.py
        title: tools/backup.py
        text: |
          import subprocess


          def back_up(folder):
              subprocess.run(f"tar czf backup.tgz {folder}", shell=True, check=True)
  replies:
    - agent: architect
      says:
        claims: []
    - agent: tester
      says:
        claims: []
    - agent: coder
      says:
        claims:
          - text: No. The folder name is put into a shell command unescaped, so a crafted name could run any command.
            evidence:
              - {ref: backup.py, quote: 'subprocess.run(f"tar czf backup.tgz {folder}", shell=True, check=True)'}
        short_answer: 'No'
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: 'No', answer: 'No. The folder name is put into a shell command unescaped, so a crafted name
      could run any command.', basis: inferred}

- task:
    id: worst-wait
    question: How long can this wait in the worst case before it gives up?
    documents:
      - id: poll.py
        title: orders/poll.py
        text: |
          import requests

          ATTEMPTS = 5


          def poll(token):
              for _ in range(ATTEMPTS):
                  try:
                      return requests.get("https://orders.example/v1", headers={"Authorization": token}, timeout=8)
                  except requests.Timeout:
                      continue
  replies:
    - agent: architect
      says:
        claims:
          - text: 'It can wait about 40 seconds: it makes 5 attempts, each with a timeout of 8 seconds.'
            evidence:
              - {ref: poll.py, quote: ATTEMPTS = 5}
              - {ref: poll.py, quote: 'for _ in range(ATTEMPTS):'}
              - {ref: poll.py, quote: timeout=8}
            working: 5 * 8 = 40
        short_answer: About 40 seconds
    - agent: tester
      says:
        claims: []
    - agent: coder
      says:
        claims: []
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: About 40 seconds, answer: 'It can wait about 40 seconds: it makes 5 attempts, each with a
      timeout of 8 seconds.', basis: computed}

- task:
    id: what-it-does
    question: What does this change do, and does it come with a test?
    documents:
      - id: change.diff
        title: Round prices
        text: |
          diff --git a/shop/prices.py b/shop/prices.py
          --- a/shop/prices.py
          +++ b/shop/prices.py
          @@ -1,2 +1,2 @@
           def gross(net):
          -    return net * 1.19
          +    return round(net * 1.19, 2)
  replies:
    - agent: architect
      says:
        claims: []
    - agent: coder
      says:
        claims: []
    - agent: tester
      says:
        claims:
          - text: The change rounds the gross price to two decimal places. It touches only shop/prices.py, so no test
              comes with it.
            evidence:
              - {ref: change.diff, quote: diff --git a/shop/prices.py b/shop/prices.py}
              - {ref: change.diff, quote: '-    return net * 1.19
  
                  +    return round(net * 1.19, 2)'}
        short_answer: It rounds the gross price; no test
    - agent: critic
      says:
        objections: []
  reaches: {short_answer: It rounds the gross price; no test, answer: 'The change rounds the gross price to two decimal
      places. It touches only shop/prices.py, so no test comes with it.', basis: inferred}

description: Reviews Python files and diffs. Tools read the syntax tree, and the rules decide. The code is never run.
route: team
rework_rounds: 1

agents:
  architect:
    objective: Review how the change talks to other systems.
    duty: Which external services does the code call, and are the calls authenticated, encrypted and limited in time?
    tools: [python_external_calls]
    fallback: true
    on_failure: escalate
    rank: 2
  coder:
    objective: Review the code itself for secrets and unsafe constructs.
    duty: Does the code hold secrets, or run text as code or as a shell command?
    tools: [python_secrets, python_unsafe_calls]
    fallback: true
    on_failure: escalate
    rank: 1
  tester:
    objective: Review whether the change comes with tests.
    duty: Which files does the change touch, and which tests come with it?
    tools: [python_tests]
    fallback: true
    on_failure: escalate
  # Asked only when a specialist's model says more than the tools found.
  critic: {fallback: true}
  # The tools and the rules give the verdict, so a model has nothing to word.
  synthesis: {engine: extractive}

output:
  verdict:
    description: Whether the change may be merged. Null when the task held no Python.
    choices: [reject, needs-work, needs-a-person, approve]
    ask: verdict(change, ?value)
  advice:
    type: list
    description: What should be improved, though it breaks no rule.
    ask: advice(change, ?value)

an external call needs credentials:
  given: contains(change, open) ^ ExternalCall(open) ^ ExternalCall(signed) ^ authenticatedBy(signed, header)
  expect:
    violation(open, "unauthenticated external call"): true
    violation(signed, ?any): unknown
    verdict(change, "reject"): true

credentials do not excuse an open channel:
  given: authenticatedBy(c, header) ^ scheme(c, "http") ^ verifiesCertificate(c, false)
  expect:
    violation(c, "unencrypted external call"): true
    violation(c, "certificate check turned off"): true

secrets, unsafe calls and broken files are violations:
  given: Secret(s) ^ UnsafeCall(u) ^ UnreadableFile(f)
  expect:
    violation(s, ?any): true
    violation(u, ?any): true
    violation(f, ?any): true

a violation by the change itself rejects it:
  given: violation(change, "made during the freeze")
  expect:
    verdict(change, "reject"): true

a clean change with a test is approved, whatever is known of other code:
  given: >
    Secret(elsewhere) ^ UnexaminedFile(legacy) ^ hasTimeout(old-call, false) ^
    Diff(change) ^ touches(change, code) ^ SourceFile(code) ^ touches(change, test) ^ TestFile(test)
    ^ checkedFor(change, "external calls") ^ checkedFor(change, "secrets")
    ^ checkedFor(change, "unsafe calls") ^ checkedFor(change, "tests")
  expect:
    verdict(change, "approve"): true

a missing test or timeout needs work:
  given: >
    Diff(change) ^ touches(change, code) ^ SourceFile(code)
    ^ contains(change, c) ^ authenticatedBy(c, header) ^ hasTimeout(c, false)
    ^ checkedFor(change, "external calls") ^ checkedFor(change, "secrets")
    ^ checkedFor(change, "unsafe calls") ^ checkedFor(change, "tests")
  expect:
    advice(change, "add or update a test"): true
    advice(c, "give external calls a timeout"): true
    verdict(change, "needs-work"): true
    verdict(change, "approve"): unknown

what the tools could not judge is left to a person:
  given: >
    contains(change, script) ^ UnexaminedFile(script)
    ^ checkedFor(change, "external calls") ^ checkedFor(change, "secrets")
    ^ checkedFor(change, "unsafe calls") ^ checkedFor(change, "tests")
  expect:
    verdict(change, "needs-a-person"): true
    verdict(change, "approve"): unknown

nothing is approved until every check has run:
  given: checkedFor(change, "secrets") ^ checkedFor(change, "unsafe calls") ^ checkedFor(change, "tests")
  expect:
    verdict(change, ?any): unknown

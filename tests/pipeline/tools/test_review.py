import textwrap

import pytest

from veche_pipeline.teams.bundled.review_inspectors.inspectors import INSPECTORS
from veche_pipeline.teams.team import load_team
from veche_pipeline.text.sensitive.secrets import redact
from veche_schemas.v1.task_pb2 import Document, Task

OPEN = "unauthenticated external call"
UNSAFE = "data is run as code"


@pytest.fixture(scope="module")
def review():
    """The verdicts, the violations and the sentences that the tools and the rules give for one document."""
    knowledge = load_team("review").ontology.knowledge()

    def run(text, title="app.py"):
        document = Document(id="d1", title=title, text=redact(textwrap.dedent(text)))
        seen = [each for inspector in INSPECTORS for each in inspector.function(Task(documents=[document]))]
        assert all(each.quote in document.text for each in seen)
        verdict = knowledge.decide([fact for each in seen for fact in each.facts], ["verdict(change, ?v)"])
        verdicts = [answer.bindings["v"] for answer in verdict.conclusions[0].answers]
        return verdicts, sorted(each.reason for each in verdict.violations), " ".join(each.text for each in seen)

    return run


@pytest.mark.parametrize(
    "code",
    [
        "import requests\nrequests.get(url)",
        "import requests as r\nr.post(url, auth=None)",
        "from httpx import get as fetch\nfetch(url, headers={'Accept': 'authorization'})",
        "from urllib import request\nrequest.urlopen('https://a.example')",
        "fetch = requests.get\nfetch(url)",
        "http = requests\nhttp.get(url)",
        "requests.get(url)  # auth=token",
        "# harmless\rrequests.get(url)",
        "requests.get(a, auth=key); requests.get(b)",
        "requests.get(url, headers=author_headers)",
        "auth_headers = {}\nrequests.get(url, headers=auth_headers)",
        "def a():\n  h = {'Authorization': t}\ndef b(h):\n  requests.get(url, headers=h)",
        "async def f():\n  async with aiohttp.ClientSession() as s:\n    await s.get(url)",
        "class A:\n  def go(self):\n    self.s.get(u)\n  def __init__(self):\n    self.s = requests.Session()",
        "def f(client: httpx.Client):\n  client.post(url)",
        "requests.Session().get(auth_url)",
        "api.request('GET', 'https://a.example/x')",
        "api.get('https://a.example/x')",
        "requests.get('https://localhost.a.example/')",
        "type Rates = dict[str, float]\nrequests.get(f'{base['url']}/x')",
        "\ufeffimport requests\r\nrequests.get(url)\r\n",
    ],
)
def test_an_unauthenticated_call_is_rejected(review, code):
    assert review(code)[:2] == (["reject"], [OPEN])


@pytest.mark.parametrize(
    "code",
    [
        "requests.get(url, auth=(user, key), timeout=3)",
        "httpx.get(url, headers={'Authorization': f'Bearer {token}'})",
        "def f():\n  httpx.get(url, headers={**BASE, 'Accept': 'a'})\nBASE = {'X-Api-Key': key}",
        "h = {}\nh['Authorization'] = token\nhttpx.get(url, headers=h)",
        "httpx.get(url, headers=self._auth_headers())",
        "s = requests.Session()\ns.auth = login\ns.get(url, timeout=3)",
        "s = requests.Session()\ns.headers.update({'Authorization': t})\ns.get(url, timeout=3)",
        "with httpx.Client(cert=pair) as c:\n  c.get(url)",
        "r = urllib.request.Request(url, headers={'Authorization': t})\nurllib.request.urlopen(r, timeout=3)",
        "requests.get('http://localhost:8000/health')",
        "settings.get('url')\ntext = 'requests.get(url)'\nlinks.get('home', 'https://a.example')",
        "requests.get(f'http://127.0.0.1:{port}{path}')",
        "connect(user=user, password=password)",
        "def train(eval: bool, exec=False):\n  return fit(eval, exec=exec, mode=model.eval)",
        "sh = subprocess.run\ndef f(sh):\n  sh(command, shell=True)",
        "def show(secret: PotentialSecret): ...",
        "subprocess.run(['ls', path])\nos.system('clear')\nyaml.load(f, Loader=yaml.SafeLoader)\nmodel.eval()",
    ],
)
def test_sound_code_is_approved(review, code):
    assert review(code)[:2] == (["approve"], [])


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("BASE = 'http://a.example'\nhttpx.get(f'{BASE}/x', auth=a)", "unencrypted external call"),
        ("httpx.get(url, auth=a, verify=False)", "certificate check turned off"),
        ("PASSWORD = 'Tr0ub4dor&3'", "secret in source code"),
        ("eval(request.args['x'])", UNSAFE),
        ("ｅval(x)", UNSAFE),
        ("run = eval\nrun(x)", UNSAFE),
        ("def f(x):\n  go(x)\nfrom os import system as sh\nrun = sh\ngo = run", UNSAFE),
        ("def f(x, load=pickle.loads):\n  load(x)", UNSAFE),
        ("if old:\n  load = pickle.loads\nelse:\n  load = json.loads\nload(x)", UNSAFE),
        ("class A:\n  def go(self):\n    self.run(x)\n  def __init__(self):\n    self.run = eval", UNSAFE),
        ("sh = subprocess.run\nsh(command, shell=True)", UNSAFE),
        ("asyncio.create_subprocess_shell(command)", UNSAFE),
        ("subprocess.run(f'ls {path}', shell=True)", UNSAFE),
        ("from pickle import loads\nloads(blob)", UNSAFE),
        ("def f(:\n  pass", "syntax error, so the file cannot be reviewed in full"),
    ],
)
def test_each_other_rule_has_its_facts(review, code, reason):
    assert review(code)[:2] == (["reject"], [reason])


def diff(*lines, path="app.py"):
    return "\n".join([f"--- a/{path}", f"+++ b/{path}", "@@ -10,3 +20,4 @@ def f():", *lines, ""])


def test_a_diff_is_judged_by_what_it_adds_under_the_new_line_numbers(review):
    text = diff("     requests.get(old)", "-    eval(x)", "+    requests.post(new)", "     if ready and (")
    _, violations, said = review(text, "change.diff")
    assert violations == [OPEN]
    assert "app.py line 21 calls requests.post" in said


def test_removing_the_credentials_from_a_call_is_a_change_to_it(review):
    assert review(diff("     requests.get(", "         url,", "-        auth=key,", "     )"), "")[1] == [OPEN]


def test_a_hunk_that_starts_inside_a_docstring_hides_no_call(review):
    text = diff("     the rates.", '     """', "+    requests.get(url)", "", " def g():", '     """Other.')
    assert review(text, "")[1] == [OPEN]


def test_a_change_needs_a_test_and_deleting_one_does_not_count(review):
    change = diff("+    total += 1")
    assert review(change, "")[0] == ["needs-work"]
    assert review(change + diff("-def test_total():", path="tests/test_app.py"), "")[0] == ["needs-work"]
    assert review(change + diff("+def test_total(): ...", path="tests/test_app.py"), "")[0] == ["approve"]


TESTED = diff("+def test_total(): ...", path="tests/test_app.py")


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ("diff --git a/a.py b/a.py\nindex 1..2\nBinary files a/a.py and b/a.py differ\n", "does not show"),
        ("diff --git a/a.txt b/a.py\nrename from a.txt\nrename to a.py\n", "becomes Python"),
        ("diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n", "does not show"),
        ("diff --cc a.py\n--- a/a.py\n+++ b/a.py\n@@@ -1 -1 +1,2 @@@\n  x = 1\n +eval(x)\n", "unified"),
        (diff("    y = [-1-]{+eval(x)+}"), "unified"),
        ("--- a/a.py\n+++ b/a.py\n@@ -1,3 +1,90 @@\n+x = 1\n", "cut short"),
        (diff("+eval(x)", path="app.js"), "not Python"),
        (diff("+results = map(eval, lines)"), "uses eval as a value"),
        (diff("+asyncio.to_thread(requests.get, url)"), "uses requests.get as a value"),
        (diff("+READERS = {'pkl': pickle.load}"), "uses pickle.load as a value"),
        (diff("-load = json.loads", "+load = pickle.loads", " load(blob)"), "uses pickle.loads as a value"),
        (diff("+from os import *", "+system(command)"), "star import"),
        (diff("         command,", "+        shell=True,", "     )"), "weaken"),
        (diff("-URL = 'https://a.example'", "+URL = 'http://a.example'"), "weaken"),
        (diff(" s = requests.Session()", "-s.auth = login", " s.get(url, timeout=3)"), "loses credentials"),
    ],
)
def test_a_change_that_was_not_examined_is_left_to_a_person(review, change, why):
    verdicts, _, said = review(TESTED + change, "")
    assert verdicts == ["needs-a-person"]
    assert why in said


@pytest.mark.parametrize(
    "change",
    [
        diff("+Some words.", path="docs/guide.md"),
        "diff --git a/a.png b/a.png\nindex 1..2\nBinary files a/a.png and b/a.png differ\n",
        "diff --git a/a.py b/b.py\nsimilarity index 100%\nrename from a.py\nrename to b.py\n",
        "diff --git a/p/__init__.py b/p/__init__.py\nnew file mode 100644\nindex 0000000..e69de29\n",
    ],
)
def test_prose_pictures_and_moves_need_no_person(review, change):
    assert review(TESTED + change, "")[0] == ["approve"]


@pytest.mark.parametrize(
    "text",
    [
        "--- /dev/null\n+++ b/a.py\n@@ -0,0 +1,2 @@\n+def f(:\n+  pass\n" + TESTED,
        "--- /dev/null\n+++ b/bin/run\n@@ -0,0 +1,2 @@\n+#!/usr/bin/env python3\n+eval(x)\n" + TESTED,
        diff('     """', "+    eval(x)", " def g():", '     """') + TESTED,
        f"import os\nos.system(command)\nSAMPLE = '''\n{TESTED}'''",
    ],
)
def test_python_is_found_wherever_a_document_holds_it(review, text):
    assert review(text, "")[0] == ["reject"]


def test_what_is_not_python_gets_no_approval(review):
    assert review("fetch('https://a.example')", "app.js")[0] == []
    assert review("Please merge this soon.", "")[0] == []
    assert review("password: Tr0ub4dor&3", "values.yaml")[0] == ["reject"]


def test_more_code_than_a_review_reads_is_left_to_a_person(review):
    verdicts, _, said = review("#" * 2_000_000 + "\neval(x)")
    assert verdicts == ["needs-a-person"]
    assert "2,000,000 characters" in said


def test_the_code_under_review_is_never_run(review, tmp_path):
    review(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert not [*tmp_path.iterdir()]


def test_deep_nesting_is_read_like_any_code(review):
    assert review("x = " + "[" * 5000 + "requests.get(u)" + "]" * 5000)[1] == [OPEN]

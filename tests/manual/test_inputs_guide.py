import json

from tests.deploy.servers import healthy, running
from tests.manual.pages import bash, blocks, edited, examples, shell
from tests.support.outside import program
from tools.ports import free_port

PAGE = "docs/guides/inputs.md"


def test_the_guide_runs_from_a_sample_to_an_answer_over_http(tmp_path, environment):
    *_, serving, sending = examples(PAGE, "sh")
    printed = ""
    for block in blocks(PAGE):
        if block.file:
            (tmp_path / block.file).write_text(block.text)
        elif block.language == "text":
            assert block.text.strip() in printed
        elif block.text not in (serving, sending):
            printed = shell(block.text, cwd=tmp_path, env=environment)
    port = free_port()
    with running(
        bash(
            edited(
                serving, {"veche team": f"cd {tmp_path}; veche team", "veche serve": f"exec veche serve --port {port}"}
            )
        ),
        tmp_path / "serve.log",
        until=lambda: healthy(f"http://127.0.0.1:{port}/healthz"),
        env=environment,
    ):
        script = edited(sending, {"localhost:8080": f"127.0.0.1:{port}"})
        printed = shell(script, cwd=tmp_path, env=environment, curl=f'{program("curl")} --silent --noproxy "*" "$@"')
    assert json.loads(printed)["output"] == {"decision": "review"}

import signal

from tests.deploy.commands import submit
from tests.deploy.servers import healthy, running
from tests.manual.pages import ROOT, bash, edited, examples, shell
from tests.support.outside import program
from tests.support.samples import ticket
from tools.ports import free_port
from veche_schemas.json_form import to_dict


def test_the_manuals_commands_start_a_worker_that_answers(deployment, tmp_path):
    # The last two are run by test_java.py and test_release.py.
    broker, worker, _, _ = examples("docs/guides/deploy.md", "sh")
    assert "python -m tools.kafka" in shell(broker, cwd=ROOT, make=f'{program("make")} --dry-run "$@"')

    port = free_port()
    script = edited(worker, {"127.0.0.1:9092": deployment.kafka, "veche worker": "exec veche worker"})
    with running(
        bash(script),
        tmp_path / "worker.log",
        until=lambda: healthy(f"http://127.0.0.1:{port}/readyz"),
        cwd=ROOT,
        env=deployment.environment(kafka="", metrics_port=port),
    ) as process:
        (result,) = submit(deployment.environment(), [to_dict(ticket())])
        assert result["status"] == "STATUS_ANSWERED"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0

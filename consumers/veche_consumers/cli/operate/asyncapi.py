"""`veche asyncapi`."""

import sys

import yaml

from veche_consumers.asyncapi.document import asyncapi_document
from veche_consumers.cli.output import AsJson, print_json
from veche_consumers.diagnosis.inputs import teams_of_a_worker
from veche_consumers.settings import Settings, read


async def asyncapi(*, json: AsJson = False) -> int:
    """Print the AsyncAPI document of this deployment: its brokers, its topics and the inputs of its teams."""
    settings = read(Settings)
    async with teams_of_a_worker(settings) as (_, versions):
        document = asyncapi_document(settings, await versions.active())
    if json:
        print_json(document)
    else:
        sys.stdout.buffer.write(as_yaml(document).encode())
    return 0


def as_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=_WithoutAliases, sort_keys=False, allow_unicode=True, width=120)


class _WithoutAliases(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

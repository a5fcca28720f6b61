import os

pytest_plugins = [
    "tests.support.deployment",
    "tests.support.inputs",
    "tests.support.kafka",
    "tests.support.outside",
    "tests.support.postgres",
    "tests.support.registry",
    "tests.support.server",
]

# A developer's own settings must never aim a test at their servers or their data.
for name in [*os.environ]:
    if name.startswith("VECHE_") and not name.startswith(("VECHE_TEST_", "VECHE_CACHE")):
        del os.environ[name]

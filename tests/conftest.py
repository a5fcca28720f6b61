pytest_plugins = ["tests.support.kafka", "tests.support.outside", "tests.support.postgres"]

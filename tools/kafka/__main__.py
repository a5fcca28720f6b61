"""Runs a broker until Ctrl-C. Its topics are kept from one run to the next."""

import argparse
import signal
import sys
from pathlib import Path

from tools.kafka.broker import Broker
from tools.kafka.jars import NoKafka

parser = argparse.ArgumentParser(prog="python -m tools.kafka", description=__doc__)
parser.add_argument("--port", type=int, default=9092)
parser.add_argument("--data", type=Path, default=Path(".cache/kafka/broker"))
arguments = parser.parse_args()

signal.signal(signal.SIGTERM, signal.default_int_handler)
print("Starting Kafka. The first start downloads it.", file=sys.stderr)
try:
    with Broker(arguments.data, port=arguments.port) as broker:
        print(f"Kafka is ready, and Ctrl-C stops it. In another shell:\n\n    export VECHE_KAFKA={broker.address}\n")
        sys.stdout.flush()
        try:
            broker.wait()
        finally:
            broker.stop()
        sys.exit(f"Kafka has stopped by itself; see {broker.log}")
except (NoKafka, OSError) as error:
    sys.exit(str(error))
except KeyboardInterrupt:
    pass

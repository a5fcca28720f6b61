import sys

from veche_consumers.cli import main

sys.exit(main())

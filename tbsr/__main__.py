"""``python -m tbsr`` is the ``tbsr`` command."""

import sys

from tbsr.cli.main import main

sys.exit(main())

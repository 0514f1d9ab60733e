"""`python -m amla_sandbox`, the same as `amla`."""

import sys

from .cli import main

sys.exit(main())

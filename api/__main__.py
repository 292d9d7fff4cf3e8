"""`python -m docbeam`."""

import sys

from docbeam.pipeline.cli import main

sys.exit(main())

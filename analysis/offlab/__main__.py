import sys

from offlab.cli import main

sys.exit(main())

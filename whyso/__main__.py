import sys

from whyso.cli import main

sys.exit(main())

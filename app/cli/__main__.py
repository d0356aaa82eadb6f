import sys

from descentlab.app.cli import main

sys.exit(main())

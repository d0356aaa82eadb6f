import sys

from descentlab.data.extraction import main

if __name__ == "__main__":
    sys.exit(main())

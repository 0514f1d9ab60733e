import sys

from _amla.pip import main

sys.exit(main(sys.argv[1:]))

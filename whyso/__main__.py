import sys

from whyso.cli import program

sys.exit(program())

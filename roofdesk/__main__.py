import sys

from roofdesk.cli.main import program

if __name__ == "__main__":
    sys.exit(program())

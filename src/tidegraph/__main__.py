"""`python -m tidegraph`."""

from tidegraph.cli.main import main

if __name__ == "__main__":
    main()

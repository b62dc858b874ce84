"""The `wellwatch` command, for a program that knows its Python but not its PATH."""

from .main import main

if __name__ == "__main__":
    main()

"""`tbsr explain`."""

from argparse import ArgumentParser


def configure(parser: ArgumentParser) -> None:
    pass

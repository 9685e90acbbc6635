"""`tbsr align`."""

from argparse import ArgumentParser


def configure(parser: ArgumentParser) -> None:
    pass

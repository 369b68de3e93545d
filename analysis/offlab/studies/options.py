"""The options that run, submit and status share."""

import argparse
from pathlib import Path


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("results"),
        metavar="DIR",
        help="a study's records are under DIR/STUDY (default: results)",
    )


def add_studies(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "studies", nargs="+", metavar="STUDY", help="a shipped study's name, or a .toml file"
    )
    add_out(parser)
    parser.add_argument(
        "--retry-skipped", action="store_true", help="try again the points that were skipped"
    )

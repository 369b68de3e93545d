"""What each workload and variant is, in the words of its own source."""

from pathlib import Path

from offlab import installation, program
from offlab.records import Record
from offlab.records.record import About


def about(record: Record) -> About:
    """For a record without the words, an offbench that is at hand is asked."""
    if record.about or not (listed := program.listing_of(record)):
        return record.about or About()
    for order, variant in enumerate(listed.variants):
        if variant.name == record.variant:
            return About(listed.summary, variant.idea, order)
    return About(listed.summary)


def source_of(record: Record, variant: str) -> Path | None:
    """The file of a variant of this record's workload, if that is built in."""
    if not (listed := program.listing_of(record)):
        return None
    home = installation.SOURCE / "src/workloads" / record.workload
    named = next((v.source for v in listed.variants if v.name == variant), None)
    files = [home / (named or f"{variant}.c"), home / f"{home.name}.c", home.with_suffix(".c")]
    return next((file.resolve() for file in files if file.is_file()), None)

"""What each workload and variant is, in the words of its own source."""

from offlab import program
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

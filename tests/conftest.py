"""Settings for every test."""

from hypothesis import settings

# The same examples in every run, and no deadline, since the machine may be busy.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

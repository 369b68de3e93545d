"""Why a run takes the time that it does: models, roofs, profiles, counters and the task graph."""

"""Running a study's missing points through a cluster's scheduler."""

"""Making records: studies, their jobs on a cluster, and the libraries that we are compared with."""

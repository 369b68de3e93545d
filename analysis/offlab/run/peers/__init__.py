"""Our tuned workloads beside the fastest libraries; docs/reference/peers.md gives the method."""

"""Our tuned workloads beside the fastest libraries; docs/peers.md gives the method."""

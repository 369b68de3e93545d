"""Studies, figures and reports for offbench."""

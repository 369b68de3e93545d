"""Studies: from a TOML file to the offbench calls whose records are still missing."""

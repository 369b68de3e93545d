"""From records to findings, tables and pages. No workload is named here."""

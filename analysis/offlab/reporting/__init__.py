"""From records to a report, a comparison or a CSV file. No workload is named here."""

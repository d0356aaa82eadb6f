"""The sections of the HTML report. All receive a snapshot that `redact_snapshot` returned."""

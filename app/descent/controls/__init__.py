"""The sidebar, its strips, the playback bar and the status."""

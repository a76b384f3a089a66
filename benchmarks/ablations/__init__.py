"""DreamVE's three ablations, on an editor that a CPU trains in a minute. See docs/ablations.md."""

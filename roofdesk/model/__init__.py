"""Immutable records, pure edits and the roofline arithmetic. Nothing here knows of Qt or of files."""

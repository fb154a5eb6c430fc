"""The live roofline, and a static preview of any figure."""

"""The window. Widgets hold ids, make changes through `Document.apply`, and do no roofline arithmetic."""

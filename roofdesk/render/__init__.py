"""Paints a drawing with QPainter: on screen, and as PDF, SVG or PNG."""

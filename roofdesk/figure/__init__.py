"""From a project and a figure to a drawing, without Qt."""

"""From a project to a drawing, without Qt. `build.draw` is the way in.

What depends on the data alone is cached: `visibility` picks the content, `cast` makes it one table, `encoding` gives
each point a look, and `scene` deals it out to panels. What depends on the page and the view is worked out for each
drawing: `naming` tries plans for the labels and the key, `layout` draws each plan on a `sheet`, and
`solver` places its texts.
"""

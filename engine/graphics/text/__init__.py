"""Text is drawn as rectangles from one atlas of glyphs, so changing a string rasterises nothing new.

| file | what it does |
| --- | --- |
| `styled.py` | `Span` and `StyledText`, which give parts of a text a colour, a weight or a picture |
| `typeface.py` | lays a text out, as the `Lines` of `lines.py` |
| `wrapping.py`, `scripts.py` | break it into lines, and put each line's pieces in the order that they show |
| `fonts.py` | chooses the font that draws each piece, and reports a character that none has |
| `glyphs.py`, `atlas.py` | rasterise each piece once, and keep it |
"""

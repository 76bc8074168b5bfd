"""Translating a game's text with gettext's catalogues.

- `phrases` has `tr`, and the Phrase that it returns. `placeholders` fills those in.
- `translator` holds one world's language, and `codes` knows how languages are named.
- `shelf` finds the catalogues in folders, and reads each when it is needed or saved.
- `catalogue` checks one file's entries, which `po_file` reads. Only they, `names` and their users need Babel.
- `locale` has the engine's own catalogues.
"""

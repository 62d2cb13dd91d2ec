"""Reads what the user brings into a spec.

The folders depend one way. sheets/ is at the bottom. On it stand tables/, equations/ and machines/, in that
order, and data/ beside them. `source` chooses among their readers, project/ reads the file that names a
source, and `reading` is the way in.
"""

"""The web pages: they parse a form, call the workspace, and show what it gives."""

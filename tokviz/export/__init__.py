"""Tables and coloured text, as files."""
